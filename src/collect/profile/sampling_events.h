/* Opens the kernel's sampling events: on a thread, a cgroup or everything, once for each CPU. */
#pragma once

#include "collect/perf_event.h"
#include "collect/pmu_support.h"
#include "collect/profile/perf_buffers.h"
#include "system/process_scope.h"

struct open_event {
    int fd;
    uint64_t running; /* for how long it had run, at the last read */
};

/* Set the first six fields, and zero the rest. */
struct sampling_events {
    const struct pmu_support *machine;
    const struct scope *scope; /* says which CPUs to sample */
    const struct perf_buffers *buffers;
    size_t descriptors_max;
    unsigned frequency;
    uint64_t period; /* if not 0, new events have this fixed period in place of the frequency */

    struct encoding encoding;
    unsigned precision; /* the precise_ip that works on all CPUs */
    uint32_t *pmus;     /* the perf_target.pmu for each buffer's CPU */

    /* For each thread or cgroup, an event on each CPU and then its clock, whose `fd` may be -1. */
    struct open_event *open;
    size_t length;
    size_t capacity;
    uint64_t last_id; /* the kernel's id of the newest event; later events have higher ids */
};

/* Chooses the event, with the best precision that it has. Returns 0, or why it does not open. */
int sampling_events_choose(struct sampling_events *events, const struct encoding *encoding);

/* Whether this user may sample whole CPUs and cgroups. */
bool sampling_events_can_be_wide(const struct sampling_events *events);

/* These return 0 or an errno, which is EMFILE at descriptors_max. `flags` are perf_flags. */
int sampling_events_add_thread(struct sampling_events *events, pid_t tid, unsigned flags);
int sampling_events_add_cgroup(struct sampling_events *events, int folder);
int sampling_events_add_everything(struct sampling_events *events);

/* Closes the events of threads that have exited, together with all that inherited from them. */
void sampling_events_close_ended(struct sampling_events *events);

/*
 * The kernel turns off a pinned event that finds the PMU full. This turns such events on again, and
 * returns whether there were any since the last call.
 */
bool sampling_events_restart(struct sampling_events *events);

/*
 * Turns all events off, and moves them to the result. Free that only once others have been opened,
 * since the kernel can take long to close the last event of a kind.
 */
struct sampling_events sampling_events_suspend(struct sampling_events *events);

/* Closes the events that were added since there were `length`. */
void sampling_events_truncate(struct sampling_events *events, size_t length);
void sampling_events_free(struct sampling_events *events);
