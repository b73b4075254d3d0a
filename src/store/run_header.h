/* Where and how a run was counted: all that a recording holds besides its snapshots. */
#pragma once

#include "collect/machine_info.h"
#include "store/varint.h"

enum { COMMAND_LINE_SIZE = 4096 };

struct run_header {
    uint64_t id; /* of the run in its recording */
    struct run run;
    struct machine_info environment;
    char command_line[COMMAND_LINE_SIZE]; /* pmctop's own; untrusted */
    int64_t interval;
    size_t user_events; /* after task_clock, this many events come from -e */
    bool launched;      /* it counted a command that pmctop started */
    bool idle;          /* its snapshots list the tasks that did not run */
};

void run_header_write(struct buffer *out, const struct run_header *header);

/* Reads all but the id. Returns false if the bytes are not one. */
bool run_header_read(struct run_header *header, struct wire *wire);

/*
 * Copies `recorded`, with the events of a set in place of its own. `sources` gets, for each of
 * those, the index that it had, or -1 if it was not recorded. `all` says what each name stands for.
 */
void run_header_select(struct run_header *header, const struct run_header *recorded,
                       const struct run *all, const struct event_set *events,
                       int sources[EVENTS_MAX]);
