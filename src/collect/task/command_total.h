/*
 * The total of a launched command and all its descendants. Rows miss the first moments of a new
 * process, and all of a very short one. This counts the family as a whole, and makes up the rest.
 */
#pragma once

#include "collect/task/process.h"

struct family;

/* The scope's command must not have called exec yet. Returns NULL without memory. */
struct family *family_new(struct task_context *ledger, const struct scope *scope);
void family_free(struct family *family);

/* After the first scan: keeps pmctop's other children out of the total. False without memory. */
bool family_exclude_others(struct family *family, const struct list *processes);

/*
 * Reads the family's counter. Call it before reading the rows: work between the two would be in
 * this total without a row, and then in the next one's rows again.
 */
void family_read(struct family *family);

/* Raises the snapshot's total, which is the sum of its rows, to the family's. */
void family_complete(const struct task_context *ledger, struct family *family,
                     const struct list *processes, struct snapshot *snapshot);

/* Notes that the kernel stopped counting a member, as it does at a setuid program. */
void family_mark_gap(struct family *family);
