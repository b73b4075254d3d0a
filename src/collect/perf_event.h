/* Opens and reads counters with perf_event_open, and scales what they read. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "event/counter_plan.h"

/* The most descriptors that counters take. Each holds about a kilobyte of the kernel's memory. */
enum { DESCRIPTORS_MAX = 16384 };

enum perf_flag {
    PERF_KERNEL = 1 << 0,        /* count in the kernel too */
    PERF_THREADS = 1 << 1,       /* also count the threads that the task starts */
    PERF_DESCENDANTS = 1 << 2,   /* also count its threads and child processes */
    PERF_ON_EXEC = 1 << 3,       /* start at the task's next exec */
    PERF_PINNED = 1 << 4,        /* rarely, since a pinned group starves other tools */
    PERF_SOFTWARE_ONLY = 1 << 5, /* leave out the hardware groups of the plan */
    PERF_ON_CPU = 1 << 6,        /* count all that runs on a CPU, in place of a task */
    PERF_HOST_ONLY = 1 << 7,     /* leave out guests: see perf_event_must_exclude_guest */
    PERF_ARM_CODES = 1 << 8,     /* `pmu` has Arm's architectural events */
};

struct perf_target {
    pid_t tid; /* 0 for the caller */
    unsigned flags;
    uint32_t pmu; /* on a hybrid CPU, the type of one kind of core; else 0 */
    unsigned cpu; /* with PERF_ON_CPU */
};

/* A counter's running totals. */
struct reading {
    uint64_t value;
    uint64_t enabled; /* how long the counter should have counted */
    uint64_t running; /* how long it was really on the PMU */
};

/* The attributes that perf_event_open gets. `leads` is true for a group's leader. */
struct perf_event_attr perf_event_describe(const struct encoding *encoding,
                                           const struct perf_target *target, bool leads);

/* Opens a counter in the group of `leader`, or a disabled leader if that is -1. Sets errno. */
int perf_event_open_in(const struct encoding *encoding, const struct perf_target *target,
                       int leader);

/* Whether hardware counters need PERF_HOST_ONLY on this machine. */
bool perf_event_must_exclude_guest(void);

/* Opens and enables a group. On failure it sets errno, and all of `fds` are -1. */
bool perf_event_open_group(const struct slot *slots, size_t length,
                           const struct perf_target *target, int *fds);

bool perf_event_enable(int leader);

/* Reads a group of `length` counters, and adds each to its entry in `sums`. */
bool perf_event_add_group(int leader, size_t length, struct reading *sums);

/* What was counted between two readings, scaled by that span's own share of the PMU. */
struct count reading_between(const struct reading *then, const struct reading *now);
