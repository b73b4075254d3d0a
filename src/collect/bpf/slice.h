/* What the BPF program and pmctop share. A slice is a stretch of one task's time on one CPU. */
#pragma once

#include <linux/types.h>

enum { SLICE_COUNTERS_MAX = 24, SLICE_NAME_SIZE = 16 };

/*
 * Who has a CPU is noted once in each step of 2^18 ns, which is about a quarter of a millisecond.
 * Most short slices end in the step in which they began, and so cost nothing.
 */
enum { SLICE_STEP_BITS = 18, SLICE_HISTORY_LENGTH = 64, SLICE_RUNNERS_MAX = 8 };

/* With the tid 0, the token says what a sum has. */
enum { SLICE_TOKEN_SPILLED, SLICE_TOKEN_INTERRUPTS };

/* Says whose slices a sum has. Each CPU has keys of its own, so an entry has one writer. */
struct slice_key {
    __u32 tid; /* 0 for the slices that found the map full, and for interrupts of an idle CPU */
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
    SLICE_OF_COMMAND = 1 << 2,     /* the task descends from the launched command */
    SLICE_TICKS_LACK_IRQ = 1 << 3, /* the kernel leaves interrupts out of a task's system time */
    SLICE_BLOCK_LOST = 1 << 4,     /* the task blocked while the map of blocked tasks was full */
};

/* What a task does after a slice. */
enum slice_end { SLICE_RUNS_ON, SLICE_WAITS, SLICE_BLOCKS, SLICE_STOPS, SLICE_SLEEPS };

/* The time that the kernel has charged to a task, which most kernels do at timer ticks. */
struct slice_ticks {
    __u64 user;
    __u64 system;
};

/* The processes that had the CPU for the most steps while a task waited. Unused ones have none. */
struct slice_runners {
    struct {
        __u32 pid;
        __u32 steps;
    } of[SLICE_RUNNERS_MAX];
};

/* See marks.bpf.h. Without a mark, anything may have changed. */
enum { SLICE_NO_MARK = 0, SLICE_MOVE_SLOTS = 1024 };
#define SLICE_MARK_FACTOR 0x9e3779b97f4a7c15ULL

struct slice_marks {
    __u32 memory;    /* after the newest slice */
    __u32 resident;  /* after the first slice */
    __u32 arguments; /* after the first slice */
};

/* A ring of the processes that had a CPU last. Each had it from the end of the one before. */
struct slice_history {
    __u32 newest;
    struct {
        __u32 pid; /* 0 if the CPU was idle */
        __u32 end; /* the number of a step */
    } of[SLICE_HISTORY_LENGTH];
};

/* A thread that the scan of all threads found waiting or blocked. */
struct slice_stuck {
    __u64 since;
    __u32 pid;
    __u32 tid;
    __u64 end; /* SLICE_WAITS or SLICE_BLOCKS */
};

/* The sum of the slices with one key. In a map it has only as many counters as the run. */
struct slice_sum {
    __u64 time;
    __u64 switches;
    __u64 other_task_time; /* the part of `time` that belongs to a task with an untraced switch */
    __u64 wait;            /* the time waited for this CPU, just before these slices */
    __u64 wait_first;      /* the thread's total wait since its birth, before the first slice */
    __u64 wait_total;      /* the same, after the last slice */
    __u64 blocked;         /* in uninterruptible sleep before these slices, since the last flush */
    __u64 irq;             /* the part of `time` that traced interrupts took */
    struct slice_ticks ticks;
    struct slice_ticks earlier_ticks; /* of the thread's whole life */
    __u64 last;                       /* when the newest slice ended */
    __u64 process_start;
    __u64 thread_start;
    __u64 spilled; /* slices that found the map full */
    __u32 pid;
    __u32 ppid;
    __u32 flags;
    __u32 dead_counters; /* a bit for each counter that was dead during one of the slices */
    __u32 end;           /* an enum slice_end, of the newest slice */
    struct slice_marks marks;
    char name[SLICE_NAME_SIZE];
    struct slice_runners runners;
    struct slice_counter counters[SLICE_COUNTERS_MAX];
};

/* The current slice of one CPU. */
struct slice_state {
    __u64 since; /* when the slice began; 0 before the CPU's first slice */
    __u64 cgroup;
    __u64 wait_total;
    struct slice_ticks ticks; /* the task's, when the slice began */
    __u64 flushed_at;
    __u64 irq;       /* the time of the slice's interrupts so far */
    __u64 irq_since; /* when the current interrupt began */
    __u32 irq_depth;
    __u32 was_idle; /* since the last flush */
    __u32 side;     /* which of the two maps is being filled */
    __u32 tid;
    __u32 busy;
    __u32 has_dead_counter;
    __u32 left_out; /* by -C, so the CPU has no counters and no slices, and is never flushed */
    struct slice_counter last[SLICE_COUNTERS_MAX];
    struct slice_history history;
    struct slice_sum discarded; /* takes the idle time, and pmctop's own slices */
} __attribute__((aligned(64)));

/* The flush program returns these flags. With FLUSH_BUSY it has done nothing. */
enum { FLUSH_BUSY = 1 << 0, FLUSH_COUNTERS_DEAD = 1 << 1, FLUSH_NEVER_IDLE = 1 << 2 };
