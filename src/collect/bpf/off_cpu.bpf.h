/* The part of the BPF programs that follows a task between its slices, as it waits or is blocked.
 */
#pragma once

#include "collect/bpf/kernel_types.bpf.h"

/* The scan leaves out a wait that is shorter than this many nanoseconds so far. */
enum { STUCK_WAIT_MIN = 20 * 1000 * 1000 };

const volatile __u8 has_wait; /* set before loading */

struct blocked_task {
    __u64 since;
    __u64 wait_total;
    __u64 thread_start; /* tells it from a later task at the same address */
};

/* The tasks in uninterruptible sleep, by address, since an exec can change the tid of a thread. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct blocked_task));
} blocked SEC(".maps");

static __always_inline __u64 wait_of(const struct task_struct *task, enum access access)
{
    return has_wait ? READ(task, sched_info.run_delay) : 0;
}

/* An idle worker of the kernel sleeps uninterruptibly too, but with TASK_NOLOAD. */
static __always_inline enum slice_end end_in_state(unsigned state)
{
    if ((state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE)
        return SLICE_BLOCKS;
    return !state ? SLICE_WAITS : state & TASK_STOPPED_OR_TRACED ? SLICE_STOPS : SLICE_SLEEPS;
}

/*
 * Adds the uninterruptible sleep before the slice that began at `start`, and notes a new one.
 * pmctop itself has counted the part before the last flush.
 */
static __always_inline void follow_blocking(struct slice_sum *sum, const struct task_struct *task,
                                            __u64 start, __u64 flushed_at, enum access access)
{
    __u64 address = bpf_get_current_task();
    struct blocked_task now = {sum->last, sum->wait_total, READ(task, start_boottime)};
    struct blocked_task *then = bpf_map_lookup_elem(&blocked, &address);
    if (then && then->thread_start == now.thread_start) {
        __u64 from = then->since > flushed_at ? then->since : flushed_at;
        __s64 length = (__s64)(start - from - (now.wait_total - then->wait_total));
        sum->blocked += length > 0 ? (__u64)length : 0;
    }
    if (sum->end != SLICE_BLOCKS) {
        if (then)
            bpf_map_delete_elem(&blocked, &address);
    } else if (then) {
        *then = now;
    } else if (bpf_map_update_elem(&blocked, &address, &now, BPF_ANY) != 0) {
        sum->flags |= SLICE_BLOCK_LOST;
    }
}

static __always_inline __u32 step_of(__u64 time)
{
    return (__u32)(time >> SLICE_STEP_BITS);
}

static __always_inline void note_runner(struct slice_history *history, __u32 pid, __u32 end)
{
    __u32 at = history->newest % SLICE_HISTORY_LENGTH;
    at = (at + (history->of[at].pid != pid)) % SLICE_HISTORY_LENGTH;
    history->newest = at;
    history->of[at].pid = pid;
    history->of[at].end = end;
}

/*
 * If there is no room for a process, it replaces the one with the fewest steps. So each number is a
 * lower bound. The function is global, so that the verifier checks it once, and not for each call.
 */
__noinline int add_runner(struct slice_runners *runners, __u32 pid, __u32 steps)
{
    if (!runners)
        return 0;
    __u32 least = ~0U;
#pragma unroll
    for (int i = 0; i < SLICE_RUNNERS_MAX; i++) {
        if (runners->of[i].pid == pid) {
            runners->of[i].steps += steps;
            return 0;
        }
        least = runners->of[i].steps < least ? runners->of[i].steps : least;
    }
#pragma unroll
    for (int i = 0; i < SLICE_RUNNERS_MAX; i++) {
        if (runners->of[i].steps == least) {
            runners->of[i].pid = pid;
            runners->of[i].steps = steps;
            return 0;
        }
    }
    return 0;
}

/* Credits the last `steps` of a CPU to the processes that had it, as far as its history goes. */
__noinline int credit_runners(struct slice_runners *runners, const struct slice_history *history,
                              __u32 steps)
{
    if (!runners || !history)
        return 0;
    for (__u32 back = 0; back < SLICE_HISTORY_LENGTH - 1 && steps; back++) {
        __u32 at = (history->newest - back) % SLICE_HISTORY_LENGTH;
        __u32 had = history->of[at].end - history->of[(at - 1) % SLICE_HISTORY_LENGTH].end;
        had = had < steps ? had : steps;
        steps -= had;
        if (history->of[at].pid)
            add_runner(runners, history->of[at].pid, had);
    }
    return 0;
}

/* How long a task has been waiting for a CPU, or 0. */
static __always_inline __u64 waited_so_far(const struct task_struct *task)
{
    __u64 queued = has_wait ? BPF_CORE_READ(task, sched_info.last_queued) : 0;
    if (!queued || !bpf_core_field_exists(task->se.cfs_rq))
        return 0;
    __u64 clock = BPF_CORE_READ(task, se.cfs_rq, rq, clock);
    return clock > queued ? clock - queued : 0;
}

struct task_iterator {
    struct seq_file **output;
    const struct task_struct *task;
};

/*
 * Lists the threads that are stuck, of which no switch may have told: they were stuck before the
 * programs were loaded, or they woke up and have not had a CPU since.
 */
SEC("iter/task")
int scan(const struct task_iterator *iterator)
{
    const struct task_struct *task = iterator->task;
    if (!task)
        return 0;
    enum slice_end end = end_in_state(task->__state);
    if (end != SLICE_WAITS && end != SLICE_BLOCKS)
        return 0;
    __u64 waited = end == SLICE_WAITS ? waited_so_far(task) : 0;
    struct slice_stuck stuck = {bpf_ktime_get_ns() - waited, (__u32)BPF_CORE_READ(task, tgid),
                                (__u32)BPF_CORE_READ(task, pid), end};
    struct blocked_task now = {stuck.since, wait_of(task, COPIED),
                               BPF_CORE_READ(task, start_boottime)};
    __u64 address = (__u64)task;
    if (end == SLICE_BLOCKS)
        bpf_map_update_elem(&blocked, &address, &now, BPF_NOEXIST);
    if (end == SLICE_BLOCKS || waited >= STUCK_WAIT_MIN)
        bpf_seq_write(*iterator->output, &stuck, sizeof stuck);
    return 0;
}
