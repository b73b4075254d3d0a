/*
 * The bpf collector's table of processes, with what each has done in the current interval. Unlike
 * the task collector's table, it learns of processes from their slices and seldom reads /proc
 * except to name them, so an idle process costs nothing.
 */
#pragma once

#include "collect/bpf/change_marks.h"
#include "collect/bpf/loader.h"
#include "collect/collector.h"
#include "system/cgroup_paths.h"
#include "system/process_identity.h"
#include "util/array.h"

/* A thread gets a record when it first runs, or when idle threads are listed. */
struct bpf_thread {
    pid_t tid;
    uint64_t id;
    int64_t start; /* since boot, to a hundredth of a second */
    char name[KERNEL_NAME_SIZE];
    struct entity *entity;
    uint64_t waited;       /* the thread's total wait, as far as it has been counted */
    uint32_t token;        /* the slice_key.token of the task that `waited` belongs to */
    uint64_t wait_counted; /* the part of its present wait that earlier drains have counted */
    int64_t since;         /* when its newest slice ended, on the monotonic clock */
    enum slice_end end;    /* what it has been doing since then */
    unsigned cpu;
    uint32_t memory_mark;
    bool listed_as_stuck;
    bool knows_wait;
    bool ran;
    bool exited;
    struct packed_cpus cpus;
    struct count counts[];
};

struct bpf_process {
    pid_t pid;
    uint64_t id;
    uint64_t start;         /* in exact nanoseconds since boot; 0 until the process's first slice */
    struct entity *entity;  /* the latest; NULL until needed */
    uint64_t cgroup;        /* the id of the entity's cgroup */
    bool cgroup_is_guessed; /* the cgroup is only assumed to be the parent's */
    int64_t identified_at;
    int64_t checked_at; /* when it was last asked whether the entity is still right */
    struct change_marks marks;
    struct memory memory; /* the last that was read */

    struct map threads; /* by tid */
    struct list ran;    /* the threads that ran in this interval */
    struct rows parts;  /* its work under each name, user and cgroup that it had */

    bool active;  /* the process is in the table's `active` list */
    bool counted; /* the process is alive and in scope, so the census has it */
    bool exited;
    bool had_row;
    bool is_kernel_thread; /* false until the process has been found in /proc */
    uint64_t scan;         /* the number of the last scan that found the process */
};

struct bpf_table {
    struct procfs *proc;
    const struct scope *scope;
    const struct run *run;
    struct identity_reader identity;
    struct cgroup_paths cgroups;

    struct map processes;        /* by PID: all processes, or those of -p or of the command */
    struct list active;          /* the processes that ran or exited in this interval */
    struct list recently_exited; /* reported in the last snapshot; a slice may still come */
    size_t counted;
    uint64_t scans;
    int64_t opened; /* when the run began, since boot */
    int64_t now;    /* when the current drain began, since boot */
};

void bpf_table_init(struct bpf_table *table, const struct collector_setup *setup,
                    const struct run *run);
void bpf_table_free(struct bpf_table *table);

/* Adds a process that exists now, unless it is known or is pmctop itself. */
void bpf_table_add_pid(struct bpf_table *table, pid_t pid);

/* Lists all processes, and forgets those that ended unnoticed. */
void bpf_table_scan(struct bpf_table *table);

/* The process of a sum. NULL if it is not one of -p, or no descendant of the command. */
struct bpf_process *bpf_table_find(struct bpf_table *table, const struct slice_sum *sum);

/* Updates the process's entity to the name, user and cgroup of the entry. */
void bpf_table_identify_from_slice(struct bpf_table *table, struct bpf_process *process,
                                   const struct slice_entry *entry);

/* Updates the process's entity from /proc. Returns false if the process is not alive there. */
bool bpf_table_identify_from_proc(struct bpf_table *table, struct bpf_process *process,
                                  struct procfs_stat *stat);

/* Finds or adds the record of the thread with this tid and start time. */
struct bpf_thread *bpf_table_thread(struct bpf_table *table, struct bpf_process *process, pid_t tid,
                                    int64_t start);

/* Frees the record of a thread that has exited, and is not in the list of those that ran. */
void bpf_table_drop_thread(struct bpf_process *process, struct bpf_thread *thread);

void bpf_table_activate(struct bpf_table *table, struct bpf_process *process);
void bpf_table_mark_exited(struct bpf_table *table, struct bpf_process *process);

/* Starts the next interval. */
void bpf_table_restart(struct bpf_table *table);
