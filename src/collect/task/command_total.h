/*
 * The total of a launched command and all its descendants. Rows miss the start of a new process,
 * and the whole of a very short one. So one inherited counter, or else /proc, counts all these
 * processes together, and the total gets the work that the rows lack.
 */
#pragma once

#include "collect/task/process.h"

struct command_total;

/* The scope's command must not have called exec yet. This can make the engine's plan stale. */
struct command_total *command_total_new(struct task_context *context);
void command_total_free(struct command_total *self);

/* Call it after the first scan. Keeps pmctop's other children out of the total. */
void command_total_exclude_others(struct command_total *self, const struct list *processes);

/*
 * Reads the inherited counter. Call it before the rows are read: otherwise work between the two
 * reads would be in this interval's total without a row, and again in the next interval's rows.
 */
void command_total_read(struct command_total *self);

/*
 * Raises the snapshot's total, which is the sum of its rows, to the total of the command. An exact
 * total also corrects the rows that are estimates.
 */
void command_total_apply(const struct task_context *context, struct command_total *self,
                         const struct list *processes, struct snapshot *snapshot);

/* Notes that the kernel stopped counting a descendant, as it does at a setuid program. */
void command_total_mark_gap(struct command_total *self);
