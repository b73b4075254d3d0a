/* The kernel's structures, and how the BPF programs read them. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/bpf/slice.h"

/* Only the fields that are needed. libbpf finds their places in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
    __u64 id;
};
struct cgroup {
    struct kernfs_node *kn;
};
struct css_set {
    struct cgroup *dfl_cgrp;
};
typedef struct {
    __u32 val;
} kuid_t;
struct cred {
    kuid_t euid;
};
typedef struct {
    int counter;
} atomic_t;
struct signal_struct {
    atomic_t live; /* the threads that have not begun to exit */
    int nr_threads;
};
struct rq {
    __u64 clock;
    __u64 prev_irq_time;
};
struct cfs_rq {
    struct rq *rq;
};
struct sched_entity {
    struct cfs_rq *cfs_rq;
    __u64 sum_exec_runtime;
    __u64 prev_sum_exec_runtime;
};
struct sched_info {
    unsigned long long run_delay;
    unsigned long long last_queued;
};
typedef struct {
    __s64 counter;
} atomic64_t;
typedef struct {
    atomic64_t tlb_gen;
} mm_context_t;
struct percpu_counter {
    __s64 count;
};
enum { MM_FILEPAGES, MM_ANONPAGES, MM_SWAPENTS, MM_SHMEMPAGES, MM_COUNTERS };
struct mm_struct {
    unsigned long total_vm;
    unsigned long arg_start;
    unsigned long arg_end;
    struct percpu_counter rss_stat[MM_COUNTERS];
    mm_context_t context;
};
struct mm_struct___before_6_2 {
    struct mm_rss_stat {
        atomic64_t count[MM_COUNTERS];
    } rss_stat;
};
struct task_struct {
    unsigned int __state;
    int exit_state;
    int pid;
    int tgid;
    unsigned long nvcsw;
    unsigned long nivcsw;
    unsigned long min_flt;
    unsigned long maj_flt;
    __u64 utime;
    __u64 stime;
    __u64 start_boottime;
    char comm[SLICE_NAME_SIZE];
    struct sched_entity se;
    struct sched_info sched_info;
    struct task_struct *group_leader;
    struct task_struct *real_parent;
    const struct cred *real_cred;
    struct signal_struct *signal;
    struct css_set *cgroups;
    struct mm_struct *mm;
};
#pragma clang attribute pop

enum {
    TASK_UNINTERRUPTIBLE = 0x2,
    TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
    TASK_DEAD = 0x80,
    TASK_NOLOAD = 0x400,
};

/*
 * A direct load is faster, but the verifier takes milliseconds to check each one. So only the
 * program that runs at every switch loads directly, and the others copy through a helper.
 */
enum access { COPIED, DIRECT };
#define READ(pointer, field) (access == DIRECT ? (pointer)->field : BPF_CORE_READ(pointer, field))
#define READ_NAME(to, task)                                                       \
    (access == DIRECT ? (void)__builtin_memcpy(to, (task)->comm, SLICE_NAME_SIZE) \
                      : (void)bpf_probe_read_kernel(to, SLICE_NAME_SIZE, &(task)->comm))
