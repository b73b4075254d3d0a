/* Where and how a run was counted: all that a recording holds besides its samples. */
#pragma once

#include "collect/machine_info.h"
#include "store/varint.h"

enum { COMMAND_LINE_SIZE = 4096 };

struct origin {
    uint64_t id; /* of the run in its recording */
    struct run run;
    struct environment environment;
    char command_line[COMMAND_LINE_SIZE]; /* pmctop's own; untrusted */
    int64_t interval;
    size_t user_events; /* after task_clock, this many events come from -e */
    bool launched;      /* it counted a command that pmctop started */
    bool idle;          /* its samples list the tasks that did not run */
};

void origin_write(struct buffer *out, const struct origin *origin);

/* Reads all but the id. Returns false if the bytes are not one. */
bool origin_read(struct origin *origin, struct wire *wire);

/*
 * Copies `recorded`, with the events of a set in place of its own. `sources` gets, for each of
 * those, the index that it had, or -1 if it was not recorded. `all` says what each name stands for.
 */
void origin_select(struct origin *origin, const struct origin *recorded, const struct run *all,
                   const struct event_set *events, int sources[EVENTS_MAX]);
