/* The processes that the bpf engine knows, and what each has done in the interval under way. */
#pragma once

#include "collect/bpf/loader.h"
#include "collect/collector.h"
#include "system/cgroup_paths.h"
#include "system/process_identity.h"
#include "util/array.h"

/* A thread. It has a record from the first time that it runs, or is listed. */
struct strand {
    pid_t tid;
    uint64_t id;
    int64_t start; /* since boot, to a hundredth of a second */
    char name[KERNEL_NAME_SIZE];
    struct entity *task;
    uint64_t waited; /* since its birth, as far as that has been counted */
    uint32_t token;  /* of the task that waited */
    bool knows_wait;
    bool ran;
    bool exited;
    struct cpu_mask cpus;
    struct count counts[];
};

struct member {
    pid_t pid;
    uint64_t id;
    uint64_t start;      /* as the kernel has it; 0 while the process has only been listed */
    struct entity *task; /* the latest; NULL until needed */
    uint64_t cgroup;     /* the id of the task's */
    bool guessed;        /* which it is only taken to share with its parent */
    int64_t identified_at;

    struct map strands; /* by tid */
    struct list ran;    /* those of them that did */
    struct rows parts;  /* its work under each name, user and cgroup that it had */

    bool active; /* it is in the roster's list of that name */
    bool named;
    bool counted; /* it is alive and in scope, so the census has it */
    bool exited;
    bool had_row;
    uint64_t scan; /* the last one that found it */
};

struct roster {
    struct procfs *proc;
    const struct scope *scope;
    const struct run *run;
    struct identifier identifier;
    struct cgroups cgroups;

    struct map members; /* by PID: all processes, or those of -p or of the command */
    struct list active; /* those that have news in this interval */
    struct list buried; /* those whose exit the last snapshot had; a last slice may still come */
    size_t counted;
    uint64_t last_id;
    uint64_t scans;
    int64_t opened; /* when the run began, since boot */
    int64_t now;    /* the same for the present drain */
    bool watches_cgroups;
    bool out_of_memory;
};

void roster_init(struct roster *roster, const struct collector_setup *setup, const struct run *run);
void roster_free(struct roster *roster);

/* Adds a process that exists now, unless it is known. NULL without memory. */
struct member *roster_list(struct roster *roster, pid_t pid);

/* Lists all processes, and forgets those that ended unnoticed. */
void roster_scan(struct roster *roster);

/* The process of a sum; NULL if that is outside -p, or outside the command's family. */
struct member *roster_find(struct roster *roster, const struct slice_sum *sum);

/* Makes its task that of the sum. Returns false without memory. */
bool roster_identify(struct roster *roster, struct member *member, const struct drained *drained);

/* Makes its task that of /proc. Returns false if it is not alive there. */
bool roster_describe(struct roster *roster, struct member *member, struct procfs_stat *stat);

/* The record of a thread that started then. NULL without memory. */
struct strand *roster_strand(struct roster *roster, struct member *member, pid_t tid,
                             int64_t start);

/* Frees the record of a thread that has exited, and is not in the list of those that ran. */
void roster_drop_strand(struct member *member, struct strand *strand);

void roster_activate(struct roster *roster, struct member *member);
void roster_mark_exited(struct roster *roster, struct member *member);

/* Starts the next interval. */
void roster_restart(struct roster *roster);
