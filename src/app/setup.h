/* What every command starts from: the machine, the configuration, and the events of -e. */
#pragma once

#include "app/cli/options.h"
#include "collect/pmu_support.h"
#include "store/run_header.h"

struct setup {
    struct procfs *proc;
    struct pmu_support machine;
    bool counters; /* false if the engine that was named has none */
    struct config config;
    struct resolver resolver;
    struct event_set events;
    struct column_registry registry;
    struct run recorded;
};

/* Sets the options' number of user events too. NULL on failure. */
struct setup *setup_open(struct options *options, struct error *error);

/* Where a recording is read, this does that: the events are those of its -e, and then of ours. */
bool setup_adopt(struct setup *setup, struct options *options, const struct run_header *recorded,
                 const struct run *all_events, struct error *error);
void setup_close(struct setup *setup);
