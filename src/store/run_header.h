/* The description of a run that a recording stores: where, how and with which events it counted. */
#pragma once

#include "collect/machine_info.h"
#include "util/varint.h"

enum { COMMAND_LINE_SIZE = 4096 };

struct run_header {
    uint64_t id; /* of the run in its recording */
    struct run run;
    struct machine_info machine;
    char command_line[COMMAND_LINE_SIZE]; /* pmctop's own; untrusted */
    int64_t interval;
    size_t user_events; /* after task_clock, this many events come from -e */
    bool launched;      /* the run counted a command that pmctop started */
    bool idle;          /* the snapshots also list the tasks that did not run */
};

void run_header_write(struct buffer *out, const struct run_header *header);

/* Reads every field but the id. Returns false if the input is no valid run header. */
bool run_header_read(struct run_header *header, struct varint_reader *in);

/*
 * Copies `recorded` to `header`, but with `events` in place of the recorded events. `all` says
 * which event each name stands for. For each of `events`, `sources` gets its index in `recorded`,
 * or -1 if the event was not recorded.
 */
void run_header_select(struct run_header *header, const struct run_header *recorded,
                       const struct run *all, const struct event_set *events,
                       int sources[EVENTS_MAX]);
