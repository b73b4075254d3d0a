/* Turns the roster into rows at the end of an interval. */
#pragma once

#include "collect/bpf/process_table.h"

/* Adds the rows of processes, threads and parts, those of idle tasks too if they are wanted. */
void publish_roster(struct roster *roster, const struct sampling_detail *detail,
                    struct snapshot *snapshot);
