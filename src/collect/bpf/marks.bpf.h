/*
 * The part of the BPF programs that tells pmctop when a process's files in /proc may have changed,
 * so that it need not read them otherwise. A mark is a number that changes with what it stands for.
 */
#pragma once

#include "collect/bpf/kernel_types.bpf.h"

/* By PID, the time since boot at which a process last moved to another cgroup. */
volatile __u64 moved_at[SLICE_MOVE_SLOTS];

SEC("raw_tp/cgroup_attach_task")
int on_move(const __u64 *arguments)
{
    const struct task_struct *task = (const struct task_struct *)arguments[2];
    moved_at[(__u32)BPF_CORE_READ(task, tgid) % SLICE_MOVE_SLOTS] = bpf_ktime_get_boot_ns();
    return 0;
}

/*
 * A process gains a page by a fault, and loses one with a flush of the TLB. Only x86 counts those
 * flushes. The counters of resident pages would not do, since each CPU holds back small changes.
 */
static __always_inline __u32 memory_mark(const struct task_struct *task)
{
    const struct mm_struct *mm = task->mm;
    if (!mm || !bpf_core_field_exists(mm->context.tlb_gen))
        return SLICE_NO_MARK;
    __u64 changes = task->min_flt + task->maj_flt + (__u64)mm->context.tlb_gen.counter;
    return (__u32)((changes << 32 ^ mm->total_vm) * SLICE_MARK_FACTOR >> 32);
}

/*
 * These counters show the pages that another process faults in, as with process_vm_writev. The
 * indexes are spelt out, since libbpf adapts only constant ones to the kernel's size of an item.
 */
static __always_inline __u32 resident_mark(const struct mm_struct *mm)
{
    const struct mm_struct___before_6_2 *old = (const void *)mm;
    if (bpf_core_field_exists(mm->rss_stat[0].count))
        return (__u32)(BPF_CORE_READ(mm, rss_stat[MM_FILEPAGES].count) +
                       BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count) +
                       BPF_CORE_READ(mm, rss_stat[MM_SHMEMPAGES].count));
    if (bpf_core_field_exists(old->rss_stat.count))
        return (__u32)(BPF_CORE_READ(old, rss_stat.count[MM_FILEPAGES].counter) +
                       BPF_CORE_READ(old, rss_stat.count[MM_ANONPAGES].counter) +
                       BPF_CORE_READ(old, rss_stat.count[MM_SHMEMPAGES].counter));
    return (__u32)bpf_ktime_get_ns();
}

/*
 * Long arguments get no mark, and neither do those that are swapped out. Nor does a title that has
 * replaced their last zero, because it then goes on into the environment.
 */
static __always_inline __u32 arguments_mark(const struct mm_struct *mm)
{
    enum { WORDS = 8, PIECES = 4 };
    __u64 words[WORDS];
    __u64 at = BPF_CORE_READ(mm, arg_start);
    __u64 end = BPF_CORE_READ(mm, arg_end);
    __u64 hash = end;
    char last;
    if (bpf_probe_read_user(&last, 1, (const void *)(end - 1)) != 0 || last)
        return SLICE_NO_MARK;
#pragma unroll
    for (int piece = 0; piece < PIECES; piece++, at += sizeof words) {
        if (bpf_probe_read_user(words, sizeof words, (const void *)at) != 0)
            break;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            hash = (hash ^ hash >> 32 ^ words[i]) * SLICE_MARK_FACTOR;
        if (at + sizeof words >= end)
            return (__u32)(hash >> 32);
    }
    return SLICE_NO_MARK;
}

/* Takes the marks that would cost too much at every switch. They are of the current task. */
__noinline int take_marks(struct slice_marks *marks)
{
    const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
    const struct mm_struct *mm = BPF_CORE_READ(task, mm);
    if (marks && mm) {
        marks->resident = resident_mark(mm);
        marks->arguments = arguments_mark(mm);
    }
    return 0;
}
