/*
 * The processes that the profiler has met, with their names and their code. The kernel's records
 * keep these up to date, so they are right even for a process that is gone when its samples are
 * read. /proc supplies only what happened before the sampling began.
 */
#pragma once

#include "collect/profile/address_space.h"
#include "collect/profile/code_files.h"
#include "collect/profile/perf_records.h"
#include "system/process_identity.h"

struct sampled_process {
    struct entity *entity; /* its id is the profiler's own, and none that a row has */
    int64_t identified_at; /* when its user and cgroup were read from /proc, or 0 */
    int64_t named_at;      /* likewise for its program and container */
    int64_t last_used;
    bool awaits_name; /* the last lookup of its program timed out */
    bool exited;      /* its main thread has, at least */

    struct address_space space;
    int64_t mapped_at; /* when its mappings were last known to be complete, or 0 */
    bool is_stale;     /* records of its mappings may have been lost */
    uint32_t space_number;
    uint32_t jit_map;
    unsigned known_to; /* the generation of the unwinder that has `space` as it is now, or 0 */
    bool is_refused;   /* no events could be opened on it */
};

struct sampled_processes {
    struct identity_reader identity; /* the caller adds `names` if programs or containers matter */
    struct code_files *files;
    const char *usual_cgroup; /* of a process that is gone before its own can be read */
    struct map by_pid;

    /* The caller sets these. The files of a process that is not wanted stay untouched. */
    bool (*is_wanted)(const void *context, const struct entity *process);
    const void *context;
    bool identity_matters; /* a new name, user or cgroup can change whether a process is wanted */

    int64_t now; /* on the monotonic clock; the caller sets it */
    uint32_t last_space;
    bool maps_denied; /* the mappings of some process could not be read */
};

void sampled_processes_init(struct sampled_processes *table, struct procfs *proc,
                            const struct scope *scope, struct code_files *files);
void sampled_processes_free(struct sampled_processes *table);

/* Finds or adds a process, and reads its user and cgroup again if that is due. */
struct sampled_process *sampled_processes_get(struct sampled_processes *table, pid_t pid);

/* Likewise, but returns NULL if the process is not wanted. If it may be, under a program that is
 * not known yet, this sets `identity.in_doubt`. */
struct sampled_process *sampled_processes_get_wanted(struct sampled_processes *table, pid_t pid);

/* Takes note of a fork, an exec, a new name, a mapping or an exit. */
void sampled_processes_follow(struct sampled_processes *table,
                              const struct perf_event_header *record);

/* The mapping that has an address, or NULL. If none is known, /proc may be asked again. */
const struct code_mapping *sampled_processes_locate(struct sampled_processes *table,
                                                    struct sampled_process *process,
                                                    uint64_t address);

/* After records were lost, any process may have mapped other code. */
void sampled_processes_distrust_mappings(struct sampled_processes *table);

/*
 * Drops the processes that have exited, or have long had no samples, and calls `forget` with the
 * space_number of each. Marks the files of the others as used.
 */
void sampled_processes_expire(struct sampled_processes *table,
                              void (*forget)(void *context, uint32_t number), void *context);
