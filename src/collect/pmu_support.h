/* What this machine lets this user count. Found by trying, since the settings alone mislead. */
#pragma once

#include <sys/types.h>

#include "event/counter_plan.h"
#include "system/own_container.h"

#define LINUX(major, minor) ((major)*1000 + (minor))

struct machine {
    unsigned kernel; /* its version, as LINUX gives it */
    bool has_pmu;
    struct cores cores;

    int refusal;           /* the errno of perf_event_open, or 0 if it works */
    bool kernel_level;     /* it may count in the kernel */
    bool follows_threads;  /* PERF_THREADS works: Linux 5.13 */
    unsigned usage_fields; /* see procfs_usage_fields */

    /* These only explain. */
    bool busy; /* another tool holds all of the PMU */
    long paranoid;
    bool watchdog; /* the NMI watchdog holds a counter */
    bool filtered; /* a seccomp policy answers in place of the kernel */
    bool virtual;
    enum container container;
};

bool machine_probe(struct machine *machine, struct procfs *proc, struct error *error);

static inline bool machine_has_usage(const struct machine *machine, enum usage_field field)
{
    return machine->usage_fields & 1U << field;
}

/* How often a hardware group is opened: once, or on a hybrid CPU for each kind of core. */
static inline size_t machine_kinds(const struct machine *machine)
{
    return MAX(machine->cores.length, (size_t)1);
}

/* The perf_target.pmu of one of those. */
static inline uint32_t machine_pmu(const struct machine *machine, size_t kind)
{
    return cores_are_hybrid(&machine->cores) ? machine->cores.kinds[kind].type : 0;
}

/* The perf_flag for the levels that may be counted. */
unsigned machine_level_flag(const struct machine *machine);

/* Tries to open a counter. Returns 0 or an errno. */
int machine_try(const struct machine *machine, const struct encoding *encoding);

/* Whether the kernel opens this counter and then never runs it, nor any group that has it. */
bool machine_never_runs(const struct machine *machine, const struct encoding *encoding);

/* Whether counting this process takes a privilege that pmctop lacks. */
bool machine_denies(const struct machine *machine, pid_t pid);

/* Whether the PMU can count all of these at once, beside what holds counters now. */
bool machine_fits(const struct machine *machine, const struct encoding *const *encodings,
                  size_t length);

/* Whether two tasks' worth of the plan's hardware counters can run on one CPU at once. */
bool machine_fits_twice(const struct machine *machine, const struct plan *plan);
