/*
 * The sampling for one request, from the kernel's buffers to finished profiles. Its calls can wait
 * for the files of other processes, so they need a thread of their own.
 */
#pragma once

#include "collect/pmu_support.h"
#include "data/profile.h"
#include "event/event_set.h"
#include "system/process_scope.h"

/* What holds for all requests of a run. */
struct sampling_setup {
    struct pmu_support machine;
    const struct event_set *events;
    const struct run *run;
    const struct scope *scope;
    const char *program; /* how the user started pmctop, for advice */
    size_t descriptors;  /* how many the events and the files may take together */
    struct program_rules *program_rules;
};

struct sampling;

/* Returns NULL if nothing can be sampled. Either way, `info` says what was asked for. */
struct sampling *sampling_open(const struct sampling_setup *setup,
                               const struct profile_request *request, struct profile_info *info,
                               struct error *error);
void sampling_close(struct sampling *sampling);

/* Works on samples until `fd` is readable. */
void sampling_run(struct sampling *sampling, int fd);

/*
 * Returns the profile of the time since the last call. It waits for the unwinder, but not past
 * `deadline` on the monotonic clock; the samples that are left go into the next profile. `pids`
 * are processes that ran in that time, and may still need events.
 */
struct profile *sampling_end_interval(struct sampling *sampling, const pid_t *pids,
                                      size_t pid_count, int64_t deadline);

/* Whether the sampling must be opened again, because the machine has other CPUs now. */
bool sampling_is_outdated(const struct sampling *sampling);

/* The PID of the unwinder, or 0. */
pid_t sampling_unwinder(const struct sampling *sampling);
