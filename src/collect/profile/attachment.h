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

    bool per_thread;   /* the events are on threads, so new processes must be added */
    char *cgroup;      /* the path of a target that is a cgroup, or NULL */
    int refusal;       /* the errno for the last process that could not be sampled, or 0 */
    bool started_late; /* a process was found only after it had run; the caller clears this */
};

/* Returns false, with `refusal` set, if nothing of the target can be sampled. */
bool attachment_open(struct attachment *attachment);
void attachment_free(struct attachment *attachment);

/* Makes sure that a process is sampled, if it belongs to the target and can be. */
void attachment_add(struct attachment *attachment, pid_t pid);

/* Whether the samples of a thread are wanted. */
bool attachment_wants(const struct attachment *attachment, const struct entity *process, pid_t tid);
