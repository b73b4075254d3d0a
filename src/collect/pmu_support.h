/* What this machine lets this user count. Found by trying, since the settings alone mislead. */
#pragma once

#include <sys/types.h>

#include "event/counter_plan.h"
#include "system/own_container.h"

#define LINUX(major, minor) ((major)*1000 + (minor))

struct pmu_support {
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

bool pmu_support_probe(struct pmu_support *machine, struct procfs *proc, struct error *error);

/* Debian's perf_event_paranoid of 3 and Ubuntu's of 4 allow counters only to CAP_SYS_ADMIN. */
static inline bool pmu_support_is_locked_down(const struct pmu_support *machine)
{
    return machine->paranoid > 2;
}

static inline bool pmu_support_has_usage(const struct pmu_support *machine, enum usage_field field)
{
    return machine->usage_fields & 1U << field;
}

/* How often a hardware group is opened: once, or on a hybrid CPU for each kind of core. */
static inline size_t pmu_support_kinds(const struct pmu_support *machine)
{
    return MAX(machine->cores.length, (size_t)1);
}

/* The perf_target.pmu of one of those. */
static inline uint32_t pmu_support_pmu(const struct pmu_support *machine, size_t kind)
{
    return cores_are_hybrid(&machine->cores) ? machine->cores.kinds[kind].type : 0;
}

/* The perf_flag for the levels that may be counted. */
unsigned pmu_support_level_flag(const struct pmu_support *machine);

/* Tries to open a counter. Returns 0 or an errno. */
int pmu_support_try(const struct pmu_support *machine, const struct encoding *encoding);

/* Whether the kernel opens this counter and then never runs it, nor any group that has it. */
bool pmu_support_never_runs(const struct pmu_support *machine, const struct encoding *encoding);

/* Whether counting this process takes a privilege that pmctop lacks. */
bool pmu_support_denies(const struct pmu_support *machine, pid_t pid);

/* Whether the PMU can count all of these at once, beside what holds counters now. */
bool pmu_support_fits(const struct pmu_support *machine, const struct encoding *const *encodings,
                      size_t length);

/* Whether two tasks' worth of the plan's hardware counters can run on one CPU at once. */
bool pmu_support_fits_twice(const struct pmu_support *machine, const struct plan *plan);
