/* What every command starts from: the machine, the configuration, and the events of -e. */
#pragma once

#include "app/cli/options.h"
#include "collect/pmu_support.h"
#include "data/program_rules.h"
#include "store/run_header.h"

struct setup {
    struct procfs *proc;
    struct pmu_support machine;
    bool has_counters;     /* false for a recording, and for an engine without counters */
    unsigned usage_fields; /* those of `machine`, and those that an engine may add */
    struct config config;
    struct program_rules *program_rules;
    struct resolver resolver;
    struct event_set events;
    struct column_registry registry;
    struct run recorded;
};

/* Also sets options->view.user_events. Returns NULL on failure. */
struct setup *setup_open(struct options *options, struct error *error);

/*
 * Completes setup_open for a recording: the recorded -e events come first, then the command line's.
 */
bool setup_use_recording(struct setup *setup, struct options *options,
                         const struct run_header *recorded, const struct run *all_events,
                         struct error *error);

/* Whether a hypervisor filters one of a few common events of the table of CPUs. */
bool setup_finds_filter(const struct setup *setup);

void setup_close(struct setup *setup);
