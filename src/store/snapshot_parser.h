/* Reads back the bytes that snapshot_serialize wrote, and trusts none of them. */
#pragma once

#include "data/snapshot.h"
#include "store/profile_parser.h"

/* Set the first four fields, and zero the rest. */
struct snapshot_parser {
    size_t stored_events;
    size_t events;           /* the number of events that parsed snapshots get */
    int sources[EVENTS_MAX]; /* for each of `events`, its index among the stored events, or -1 */
    uint64_t id_base;        /* is added to task ids, so that the ids of two runs differ */

    struct map recent;  /* tasks that the next snapshots can share */
    struct map earlier; /* by TID, the tasks of earlier runs that may still be alive */
    struct profile_parser profiles;
};

/*
 * Subtracts the snapshot's memory from `*budget`. Returns NULL, and sets `in->failed`, if the input
 * is not valid or the budget falls below 0. Its profile may take the rest of the budget, and fails
 * on its own.
 */
struct snapshot *snapshot_parser_read(struct snapshot_parser *parser, struct varint_reader *in,
                                      int64_t *budget);

/* Lets each living task in `totals` keep its id, if the task appears again in a new run. */
void snapshot_parser_carry_over(struct snapshot_parser *parser, const struct snapshot *totals);
void snapshot_parser_free(struct snapshot_parser *parser);
