/* Finds what this user may count on this machine, by opening counters, since settings mislead. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "event/counter_plan.h"
#include "system/own_container.h"
#include "util/clock.h"

#define LINUX(major, minor) ((major)*1000 + (minor))

/* Groups take turns every 4 ms on most systems, and every 10 ms on the slowest. */
#define PMU_SEVERAL_TURNS (40 * MILLISECOND)

/* The counter that a profile's event takes. The engine shares this with the profiler's thread. */
struct sampling_counter {
    struct encoding encoding; /* of the request; all zeros if that takes no counter */
    atomic_bool reserved;     /* the plan leaves it free, so the profiler may take it */
    atomic_bool on_all_cpus;  /* the profiler has it on every CPU, so that probes find it taken */
};

struct pmu_support {
    unsigned kernel_version; /* the kernel's version, as LINUX encodes it */
    bool has_pmu;
    struct core_pmus cores;

    int open_errno;        /* the errno of perf_event_open, or 0 if it works */
    bool kernel_level;     /* this user may count at kernel level */
    bool host_only;        /* hardware counters must leave out guests */
    bool follows_threads;  /* PERF_THREADS works: Linux 5.13 */
    unsigned usage_fields; /* see procfs_usage_fields */

    /*
     * These say which counters pmu_support_fits takes as free. The kernel fills the PMU with pinned
     * groups first, then with the other groups of the CPU, and last with those of the thread.
     */
    bool only_pinned_compete;  /* the engine's groups displace a CPU's, or take turns with them */
    bool one_by_one;           /* no larger group can be expected to run */
    const struct plan *beside; /* its one hardware group is on the same threads, or NULL */
    struct sampling_counter *sampling; /* or NULL */

    /* These fields serve to explain a failure to the user. */
    bool busy;            /* another tool holds all of the PMU */
    bool starves_threads; /* groups on the CPUs leave a thread no counter, unless it pins one */
    long paranoid;
    bool watchdog;       /* the NMI watchdog holds a counter */
    bool seccomp_blocks; /* a seccomp policy answers in place of the kernel */
    bool virtual;
    enum container container;
};

bool pmu_support_probe(struct pmu_support *support, struct procfs *proc, struct error *error);

/* Debian's perf_event_paranoid of 3 and Ubuntu's of 4 allow counters only to CAP_SYS_ADMIN. */
static inline bool pmu_support_is_locked_down(const struct pmu_support *support)
{
    return support->paranoid > 2;
}

static inline bool pmu_support_has_usage(const struct pmu_support *support, enum usage_field field)
{
    return support->usage_fields & 1U << field;
}

/* A hardware group is opened this many times: once for each kind of core, and at least once. */
static inline size_t pmu_support_kinds(const struct pmu_support *support)
{
    return MAX(support->cores.length, (size_t)1);
}

/* The perf_target.pmu for a kind of core below pmu_support_kinds. */
static inline uint32_t pmu_support_pmu(const struct pmu_support *support, size_t kind)
{
    return core_pmus_are_hybrid(&support->cores) ? support->cores.kinds[kind].type : 0;
}

/* The perf_flags that all counters need here: the levels that may be counted, and the PMU's own. */
unsigned pmu_support_flags(const struct pmu_support *support);

/* Tries to open a counter. Returns 0 or an errno. */
int pmu_support_try(const struct pmu_support *support, const struct encoding *encoding);

/* Whether the kernel opens this counter but never schedules it, or any group that has it. */
bool pmu_support_never_runs(const struct pmu_support *support, const struct encoding *encoding);

/* Whether counting this process takes a privilege that pmctop lacks. */
bool pmu_support_denies(const struct pmu_support *support, pid_t pid);

/* Whether the PMU can count all of these at once, with the counters that are free now. */
bool pmu_support_fits(const struct pmu_support *support, const struct encoding *const *encodings,
                      size_t length);

/* Whether the pinned counters leave room for the reserved sampling event, and for one more. */
bool pmu_support_can_sample(const struct pmu_support *support);

/* Whether two sets of the plan's hardware counters can run on one CPU at once. */
bool pmu_support_fits_twice(const struct pmu_support *support, const struct plan *plan);

/* Whether each counter of the plan's one hardware group could run a second time beside it. */
bool pmu_support_has_spare(const struct pmu_support *support, const struct plan *plan);
