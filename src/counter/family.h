/*
 * The total of a launched command and all its descendants. Rows miss the first moments of a new
 * process, and all of a very short one. This counts the family as a whole, and makes up the rest.
 */
#pragma once

#include "counter/process.h"

struct family;

/* `command` must not have called exec yet. Returns NULL without memory. */
struct family *family_new(struct ledger *ledger, pid_t command);
void family_free(struct family *family);

/* Reads the family's counter. Call it before reading the rows, so skew is never a remainder. */
void family_read(struct family *family);

/* Raises the sample's total, which is the sum of its rows, to the family's. */
void family_complete(const struct ledger *ledger, struct family *family,
                     const struct list *processes, struct sample *sample);

/* Notes that the kernel stopped counting a member, as it does at a setuid program. */
void family_mark_gap(struct family *family);

/* Collects the descendants whose parents died before them, and who so became pmctop's children. */
void family_reap(const struct ledger *ledger, struct family *family, const struct list *processes);
