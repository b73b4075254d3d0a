/*
 * Splits a row's CPU time into user and system time. /proc has those two only in hundredths of a
 * second, and the row's CPU time may come from a counter, so their increases do not add up to it.
 */
#pragma once

#include "collect/task/task_context.h"

/* The share of user time in a task's life so far, or `otherwise` if /proc shows neither time yet.
 */
double time_split_user_share(const struct usage *usage, double otherwise);

/*
 * Sets the user and system time in `counts`, from the CPU time in it and from the task's usage at
 * both ends of the interval. `carry` starts at 0, and keeps what must wait for the task's next row.
 */
void time_split_interval(const struct task_context *context, const struct usage *then,
                         const struct usage *now, double user_share, int32_t *carry,
                         struct count *counts);

/* Gives `user` of the CPU time in `counts` to user time, and the rest to system time. */
void time_split_set(const struct task_context *context, uint64_t user, unsigned quality,
                    struct count *counts);

/* The user time that was set. It is unknown if the run has neither of the two events. */
struct count time_split_user(const struct task_context *context, const struct count *counts);
