/* Turns the bpf collector's process table into rows at the end of an interval. */
#pragma once

#include "collect/bpf/process_table.h"

/* Adds the rows of processes, threads and parts, and of idle tasks too if they are wanted. */
void bpf_rows_add(struct bpf_table *table, const struct sampling_detail *detail,
                  struct snapshot *snapshot);
