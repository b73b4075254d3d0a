/*
 * Decides what to open sampling events on, so that the kernel samples all of a target and as little
 * else as possible, and which of the sampled processes belong to the target.
 */
#pragma once

#include "collect/profile/sampled_processes.h"
#include "collect/profile/sampling_events.h"

/* Set the first three fields, and zero the rest. */
struct attachment {
    struct profile_target target;
    struct sampling_events *events;
    struct sampled_processes *processes;

    char *cgroup; /* the path of a target that is a cgroup, or NULL */
    int refusal;  /* the errno for the last process that could not be sampled, or 0 */

    bool per_thread;    /* the events are on threads, so new processes must be added */
    struct map threads; /* by TID, those that have such events */
    unsigned intervals; /* that have ended */
};

/* Returns false, with `refusal` set, if nothing of the target can be sampled. */
bool attachment_open(struct attachment *attachment);

/* Opens events on the same threads or CPUs as before, after sampling_events_suspend. */
void attachment_reopen(struct attachment *attachment);
void attachment_free(struct attachment *attachment);

/* Notes which threads have inherited events. Returns false for the fork of a process that has not.
 */
bool attachment_follow(struct attachment *attachment, const struct perf_event_header *record);

/*
 * Opens events on those of these processes that have none. They belong to the target, and have run
 * in the interval. Returns whether any of them ran without events.
 */
bool attachment_end_interval(struct attachment *attachment, const pid_t *pids, size_t pid_count);

/* Whether a process, or one of its threads, is to be sampled. This fits sampled_processes. */
bool attachment_wants(const void *attachment, const struct entity *process);

/* For a sample of such a process. */
bool attachment_wants_sample(const struct attachment *attachment, const struct entity *process,
                             const struct sample_record *sample);
