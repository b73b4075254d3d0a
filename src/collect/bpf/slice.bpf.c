/*
 * The BPF programs, which run in the kernel. Each CPU has its own counters. Whenever a time slice
 * ends, what they counted during the slice is added to the task that had the CPU.
 */
#include "collect/bpf/marks.bpf.h"
#include "collect/bpf/off_cpu.bpf.h"

/* The kernel lends the helpers that read tasks and counters only to a GPL-compatible program. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum { ANCESTORS_MAX = 16 };

/* Set before loading, so that the verifier drops the code of unused counters. */
const volatile __u32 counter_count;
const volatile __u32 own_pid;
const volatile __u32 command_pid; /* or 0 */
const volatile __u64 opened;      /* when the run began, since boot */
const volatile __u8 traces_interrupts;
const volatile __u8 leaves_cpus_out;

/* The map that is being filled, for the CPUs that no flush tells. */
volatile __u32 left_out_side;

static const struct slice_sum nothing;

/* pmctop sets the sizes of all maps. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct slice_state));
} states SEC(".maps");

/* One map is filled while pmctop empties the other, so that no update meets a deletion. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(struct slice_key));
} sums0 SEC(".maps"), sums1 SEC(".maps");

static __always_inline struct slice_ticks ticks_of(const struct task_struct *task,
                                                   enum access access)
{
    return (struct slice_ticks){READ(task, utime), READ(task, stime)};
}

static __always_inline struct slice_sum *find(const struct slice_state *state,
                                              const struct slice_key *key)
{
    return state->side ? bpf_map_lookup_elem(&sums1, key) : bpf_map_lookup_elem(&sums0, key);
}

static __always_inline struct slice_sum *create(const struct slice_state *state,
                                                const struct slice_key *key)
{
    if (state->side)
        bpf_map_update_elem(&sums1, key, &nothing, BPF_NOEXIST);
    else
        bpf_map_update_elem(&sums0, key, &nothing, BPF_NOEXIST);
    return find(state, key);
}

/*
 * pmctop's main thread adopts the command's orphans. But pmctop may also have inherited children,
 * which are older, and another of its threads starts the unwinder.
 */
static __always_inline int is_of_command(const struct task_struct *task)
{
    /* Older verifiers refuse some loops, by how the compiler has laid them out. */
#pragma unroll
    for (int depth = 0; depth < ANCESTORS_MAX; depth++) {
        const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
        if ((__u32)BPF_CORE_READ(parent, tgid) == own_pid)
            return (__u32)BPF_CORE_READ(task, tgid) == command_pid ||
                   (BPF_CORE_READ(task, group_leader, start_boottime) > opened &&
                    (__u32)BPF_CORE_READ(parent, pid) == own_pid);
        task = parent;
    }
    return 0;
}

/* `task` must be the current task. */
static __always_inline void fill_key(struct slice_key *key, const struct task_struct *task,
                                     const struct task_struct *leader, enum access access)
{
    const struct cred *cred = READ(task, real_cred);
    key->tid = (__u32)READ(task, pid);
    key->uid = READ(cred, euid.val);
    key->token = (__u32)(READ(task, start_boottime) + bpf_get_current_task());
    READ_NAME(key->command, leader);
}

static __always_inline void fill_identity(struct slice_sum *sum, const struct task_struct *task,
                                          const struct task_struct *leader, enum access access)
{
    const struct task_struct *parent = READ(leader, real_parent);
    sum->pid = (__u32)READ(task, tgid);
    sum->ppid = (__u32)READ(parent, tgid);
    sum->flags = command_pid && is_of_command(leader) ? SLICE_OF_COMMAND : 0;
    sum->process_start = READ(leader, start_boottime);
    sum->thread_start = READ(task, start_boottime);
}

/* Only for the program that runs at a switch, since it loads directly. */
static __always_inline __u32 exit_flags(const struct task_struct *task,
                                        const struct task_struct *leader)
{
    if (task->__state != TASK_DEAD)
        return 0;
    /*
     * One thread can still be freeing the memory of all, long after the others are gone. And a
     * thread that calls exec can replace the leader while this program runs: it is then the only
     * thread, and alive.
     */
    int last = !task->signal->live.counter && leader->exit_state && task->signal->nr_threads <= 1;
    return SLICE_THREAD_EXITED | (last ? SLICE_PROCESS_EXITED : 0);
}

/* Finds or creates the sum for `task`, which must be the current task. */
static __always_inline struct slice_sum *sum_of(const struct slice_state *state, __u32 cpu,
                                                const struct task_struct *task, enum access access)
{
    const struct task_struct *leader = READ(task, group_leader);
    struct slice_key key = {.cpu = cpu, .cgroup = state->cgroup};
    fill_key(&key, task, leader, access);
    struct slice_sum *sum = find(state, &key);
    if (!sum) {
        sum = create(state, &key);
        if (!sum) {
            sum = find(state, &(struct slice_key){.cpu = cpu});
            if (sum)
                sum->spilled++;
            return sum;
        }
        fill_identity(sum, task, leader, access);
        sum->wait_first = state->tid == key.tid ? state->wait_total : wait_of(task, access);
        sum->earlier_ticks = ticks_of(task, COPIED);
        if (traces_interrupts && bpf_core_field_exists(((struct rq *)0)->prev_irq_time))
            sum->flags |= SLICE_TICKS_LACK_IRQ;
        /* Not every kernel lets an interrupt, such as a flush, read a process's memory. */
        if (access == DIRECT)
            take_marks(&sum->marks);
    }
    READ_NAME(sum->name, task);
    /* Only a slice that ends in a context switch can be a task's last. */
    if (access == DIRECT)
        sum->flags |= exit_flags(task, leader);
    return sum;
}

/*
 * A CPU that is left out reports only the first and the last switch of a task, as a sum without
 * time, so that pmctop still knows which processes exist. No flush keeps this CPU away from the map
 * that is being emptied, so the sum is completed first, and then stored in one step.
 */
static __always_inline void report_birth_or_exit(struct slice_state *state, __u32 cpu,
                                                 const struct task_struct *task)
{
    if ((task->__state != TASK_DEAD && task->nvcsw + task->nivcsw > 1) || !task->pid ||
        (__u32)task->tgid == own_pid)
        return;
    const struct task_struct *leader = task->group_leader;
    struct slice_key key = {.cpu = cpu, .cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id)};
    struct slice_sum *sum = &state->discarded;
    fill_key(&key, task, leader, COPIED);
    fill_identity(sum, task, leader, COPIED);
    bpf_probe_read_kernel(sum->name, SLICE_NAME_SIZE, &task->comm);
    sum->flags |= exit_flags(task, leader);
    sum->last = bpf_ktime_get_ns();
    if (left_out_side)
        bpf_map_update_elem(&sums1, &key, sum, BPF_ANY);
    else
        bpf_map_update_elem(&sums0, &key, sum, BPF_ANY);
}

static __always_inline void read_counters(struct slice_state *state, __u32 cpu, __u64 length,
                                          struct slice_sum *sum)
{
    for (__u32 i = 0; i < SLICE_COUNTERS_MAX && i < counter_count; i++) {
        struct slice_counter *last = &state->last[i];
        struct bpf_perf_event_value now;
        long failed =
            bpf_perf_event_read_value(&counters, cpu * counter_count + i, &now, sizeof now);
        /* The counters of a CPU that was offline stay off, and their time stands still. */
        if (failed || now.counter < last->value || now.enabled < last->enabled ||
            (now.enabled == last->enabled && length > 1000)) {
            state->has_dead_counter |= failed || now.enabled == last->enabled;
            sum->dead_counters |= 1U << i;
        } else {
            sum->counters[i].value += now.counter - last->value;
            sum->counters[i].enabled += now.enabled - last->enabled;
            sum->counters[i].running += now.running - last->running;
        }
        *last = (struct slice_counter){now.counter, now.enabled, now.running};
    }
}

/* How much of a slice passed before the scheduler gave `task` the CPU. */
static __always_inline __u64 time_before(const struct task_struct *task, __u64 length)
{
    __u64 own =
        BPF_CORE_READ(task, se.sum_exec_runtime) - BPF_CORE_READ(task, se.prev_sum_exec_runtime);
    return length > own ? length - own : 0;
}

/*
 * Counts the current interrupt up to `now`. The interrupts of an idle CPU have a sum of their own.
 * Any other interrupt is a part of the current task's slice.
 */
static __always_inline void count_interrupt(struct slice_state *state, __u32 cpu, __u64 now)
{
    __u64 length = now - state->irq_since;
    state->irq_since = now;
    if (bpf_get_current_pid_tgid()) {
        state->irq += length;
        return;
    }
    struct slice_sum *sum =
        find(state, &(struct slice_key){.cpu = cpu, .token = SLICE_TOKEN_INTERRUPTS});
    if (!sum)
        return;
    sum->time += length;
    sum->irq += length;
    read_counters(state, cpu, length, sum);
}

/* Adds the ticks of a slice, and what its task did between its previous slice and this one. */
static __always_inline void add_task_times(struct slice_state *state, struct slice_sum *sum,
                                           const struct task_struct *task, enum access access)
{
    __u64 start = state->since;
    sum->wait_total = wait_of(task, access);
    /* Some kernels trace no switch away from certain tasks. */
    if (state->tid != (__u32)READ(task, pid)) {
        __u64 before = time_before(task, sum->last - start);
        sum->other_task_time += before;
        start += before;
    } else {
        struct slice_ticks ticks = ticks_of(task, access);
        __u64 wait = sum->wait_total > state->wait_total ? sum->wait_total - state->wait_total : 0;
        __u32 steps = step_of(start) - step_of(start - wait);
        sum->ticks.user += ticks.user - state->ticks.user;
        sum->ticks.system += ticks.system - state->ticks.system;
        sum->wait += wait;
        if (steps)
            credit_runners(&sum->runners, &state->history, steps);
    }
    if (!leaves_cpus_out)
        follow_blocking(sum, task, start, state->flushed_at, access);
}

/* Ends the slice of `task`, and begins one of `next`, which is the same with SLICE_RUNS_ON. */
static __always_inline void end_slice(struct slice_state *state, __u32 cpu,
                                      const struct task_struct *task,
                                      const struct task_struct *next, enum slice_end end,
                                      enum access access)
{
    __u64 now = bpf_ktime_get_ns();
    __u64 length = now - state->since;
    __u32 pid = state->since ? (__u32)READ(task, tgid) : 0;
    if (traces_interrupts && state->irq_depth)
        count_interrupt(state, cpu, now);
    struct slice_sum *sum = pid && pid != own_pid ? sum_of(state, cpu, task, access) : NULL;
    read_counters(state, cpu, length, sum ? sum : &state->discarded);
    if (sum) {
        sum->time += length;
        /* A task's last switch is left out, since perf's own counters are gone by then too. */
        sum->switches += access == DIRECT && task->__state != TASK_DEAD;
        sum->irq += state->irq;
        sum->last = now;
        sum->end = end;
        sum->marks.memory = access == DIRECT ? memory_mark(task) : SLICE_NO_MARK;
        add_task_times(state, sum, task, access);
    }
    if (step_of(now) != step_of(state->since))
        note_runner(&state->history, pid, step_of(now));
    state->was_idle |= !pid;
    state->irq = 0;
    state->since = now;
    state->tid = (__u32)READ(next, pid);
    state->cgroup = access == DIRECT ? next->cgroups->dfl_cgrp->kn->id
                                     : BPF_CORE_READ(next, cgroups, dfl_cgrp, kn, id);
    state->wait_total = wait_of(next, access);
    state->ticks = ticks_of(next, access);
}

/*
 * A flush comes as an interrupt, and so can come in the middle of another program. `busy` keeps
 * them apart; being on one CPU, they need no atomics for that.
 */
static __always_inline struct slice_state *enter(__u32 cpu)
{
    struct slice_state *state = bpf_map_lookup_elem(&states, &cpu);
    if (!state || state->busy)
        return NULL;
    state->busy = 1;
    barrier();
    return state;
}

static __always_inline int leave(struct slice_state *state)
{
    barrier();
    state->busy = 0;
    return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice_state *state = enter(cpu);
    if (!state)
        return 0;
    const struct task_struct *task = (const struct task_struct *)arguments[1];
    if (leaves_cpus_out && state->left_out) {
        report_birth_or_exit(state, cpu, task);
        return leave(state);
    }
    enum slice_end end = (__u8)arguments[0] ? SLICE_WAITS : end_in_state(task->__state);
    end_slice(state, cpu, task, (const struct task_struct *)arguments[2], end, DIRECT);
    /* A real-time kernel can preempt a soft interrupt. */
    state->irq_depth = 0;
    return leave(state);
}

/*
 * From Linux 7.0 on, a tracepoint's program can be preempted, and every switch on that CPU would
 * then find the state busy. Those kernels get an object file of their own: where a kernel lacks
 * these two functions, libbpf looks for them in the modules, even if they are weak, and that takes
 * CAP_SYS_ADMIN.
 */
#ifdef FOR_preemptible
extern void bpf_preempt_disable(void) __ksym;
extern void bpf_preempt_enable(void) __ksym;
#else
#define bpf_preempt_disable()
#define bpf_preempt_enable()
#endif

/*
 * This tracepoint fires before the name changes, at an exec too. pmctop also attaches the program
 * to cgroup_attach_task. That one fires after the move, which is why a slice's cgroup is noted at
 * its start.
 */
SEC("raw_tp/task_rename")
int cut_slice(void)
{
    bpf_preempt_disable();
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice_state *state = enter(cpu);
    const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
    if (state && !state->left_out)
        end_slice(state, cpu, task, task, SLICE_RUNS_ON, COPIED);
    if (state)
        leave(state);
    bpf_preempt_enable();
    return 0;
}

/* A hard interrupt can come during a soft one, so only the outermost is timed. */
static __always_inline int trace_interrupt(int begins)
{
    bpf_preempt_disable();
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice_state *state = enter(cpu);
    if (state && state->since) {
        if (begins && state->irq_depth++ == 0) {
            state->irq_since = bpf_ktime_get_ns();
            if (!bpf_get_current_pid_tgid())
                read_counters(state, cpu, 0, &state->discarded);
        } else if (!begins && state->irq_depth && --state->irq_depth == 0) {
            count_interrupt(state, cpu, bpf_ktime_get_ns());
        }
    }
    if (state)
        leave(state);
    bpf_preempt_enable();
    return 0;
}

/*
 * These four are loaded only with `traces_interrupts`. The exits are attached first, so that no
 * interrupt is seen to begin and never to end.
 */
SEC("raw_tp/softirq_exit")
int on_softirq_exit(void)
{
    return trace_interrupt(0);
}

SEC("raw_tp/irq_handler_exit")
int on_irq_exit(void)
{
    return trace_interrupt(0);
}

SEC("raw_tp/softirq_entry")
int on_softirq_entry(void)
{
    return trace_interrupt(1);
}

SEC("raw_tp/irq_handler_entry")
int on_irq_entry(void)
{
    return trace_interrupt(1);
}

/* pmctop runs this program on each CPU itself. The argument is the map to fill from now on. */
SEC("raw_tp")
int flush(const __u64 *arguments)
{
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice_state *state = enter(cpu);
    if (!state)
        return FLUSH_BUSY;
    const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
    end_slice(state, cpu, task, task, SLICE_RUNS_ON, COPIED);
    state->side = (__u32)arguments[0];
    create(state, &(struct slice_key){.cpu = cpu});
    if (traces_interrupts)
        create(state, &(struct slice_key){.cpu = cpu, .token = SLICE_TOKEN_INTERRUPTS});
    int outcome = (state->has_dead_counter ? FLUSH_COUNTERS_DEAD : 0) |
                  (state->was_idle ? 0 : FLUSH_NEVER_IDLE);
    state->has_dead_counter = state->was_idle = 0;
    state->flushed_at = state->since;
    leave(state);
    return outcome;
}
