/* The labelled lines about an open row: its command, parents, start, cgroup, CPUs and memory. */
#pragma once

#include "tui/context.h"

/* Takes its lines from the top of `rest`. The brief form has at most three lines. */
void task_details_draw(const struct context *context, const struct target *target, struct box *rest,
                       bool brief);
