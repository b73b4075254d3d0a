/* What the BPF program and pmctop share. A slice is a stretch of one task's time on one CPU. */
#pragma once

#include <linux/types.h>

enum { SLICE_COUNTERS_MAX = 24, SLICE_NAME_SIZE = 16 };

/* Says whose slices a sum has. Each CPU has keys of its own, so an entry has one writer. */
struct slice_key {
    __u32 tid; /* 0 for the slices that found the map full */
    __u32 cpu;
    __u32 uid;
    __u32 token; /* differs for another task under this tid, after reuse or an exec by a thread */
    __u64 cgroup;
    char command[SLICE_NAME_SIZE];
};

struct slice_counter {
    __u64 value;
    __u64 enabled;
    __u64 running;
};

enum slice_flag {
    SLICE_THREAD_EXITED = 1 << 0,
    SLICE_PROCESS_EXITED = 1 << 1,
    SLICE_OF_COMMAND = 1 << 2, /* the task descends from the launched command */
};

/* The sum of the slices with one key. In a map it has only as many counters as the run. */
struct slice_sum {
    __u64 time;
    __u64 switches;
    __u64 other_task_time; /* the part of `time` that belongs to a task with an untraced switch */
    __u64 wait;            /* the time waited for this CPU, just before these slices */
    __u64 wait_first;      /* the thread's total wait since its birth, before the first slice */
    __u64 wait_total;      /* the same, after the last slice */
    __u64 last;            /* when the newest slice ended */
    __u64 process_start;
    __u64 thread_start;
    __u64 spilled; /* slices that found the map full */
    __u32 pid;
    __u32 ppid;
    __u32 flags;
    __u32 dead_counters; /* a bit for each counter that was dead during one of the slices */
    char name[SLICE_NAME_SIZE];
    struct slice_counter counters[SLICE_COUNTERS_MAX];
};

/* The current slice of one CPU. */
struct slice_state {
    __u64 since; /* when the slice began; 0 before the CPU's first slice */
    __u64 cgroup;
    __u64 wait_total;
    __u32 side; /* which of the two maps is being filled */
    __u32 tid;
    __u32 busy;
    __u32 has_dead_counter;
    __u32 left_out; /* by -C, so the CPU has no counters and no slices, and is never flushed */
    struct slice_counter last[SLICE_COUNTERS_MAX];
    struct slice_sum discarded; /* takes the idle time, and pmctop's own slices */
} __attribute__((aligned(64)));

/* What the flush program returns. */
enum { FLUSH_DONE, FLUSH_BUSY, FLUSH_COUNTERS_DEAD };
