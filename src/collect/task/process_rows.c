#include "collect/task/process_rows.h"

#include <string.h>

#include "collect/task/time_split.h"

static const struct count not_attached = {.quality = QUALITY_NOT_ATTACHED};

/* How completely the known threads cover the work of their process. */
struct coverage {
    bool missed; /* a thread ran that is not in the list */
    bool mixed;  /* an inherited counter holds more than its own thread's work */
    bool churn;  /* a thread was missed, or ended before its last usage could be read */
};

/* What /proc has for the whole process, less the part that earlier rows have reported. */
static struct count unreported(const struct process *process, enum usage_field field)
{
    struct count whole = usage_between(&process->then, &process->now, field);
    if (quality_known(whole.quality))
        whole.value = (uint64_t)MAX((int64_t)whole.value - process->reported_ahead[field], 0);
    return process->life == LIFE_VANISHED ? count_partial(whole) : whole;
}

/* A counter that saw under half of a long run has been stopped, whatever netlink said. */
static bool fell_short(struct count counted, struct count cpu_time)
{
    return counted.quality == 0 && cpu_time.value > 50 * MILLISECOND &&
           counted.value < cpu_time.value / 2;
}

/*
 * The counter of a thread that seems idle is read later, except under a launched command. There the
 * total already has the work of a thread that has just woken, and would get it again from the
 * thread's next row.
 */
static void read_counters(const struct task_context *context, struct process *process)
{
    bool each = process_inherits_counters(process) || process->descendant;
    bool stopped = process->gaps & GAP_COUNTERS_STOPPED;
    struct count all = {0};
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (!thread->had_counter || (!each && thread_activity(context, thread) == ACTIVITY_IDLE))
            continue;
        thread_read(context, thread);
        if (thread_follow_counter(context, thread))
            process_measure_thread_lead(context, process);
        count_add(&all, thread->counted[EVENT_TASK_CLOCK]);
        stopped |= !process_inherits_counters(process) &&
                   fell_short(thread->counted[EVENT_TASK_CLOCK],
                              usage_between(&thread->then, &thread->now, USAGE_CPU_TIME));
    }
    if (all.value > 0)
        process_mark_active(process);
    if (process_inherits_counters(process))
        stopped |= fell_short(all, unreported(process, USAGE_CPU_TIME));
    if (!stopped)
        return;
    process->gaps |= GAP_COUNTERS_STOPPED;
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        for (size_t event = 0; event < context->events->length; event++)
            count_add(&thread->counted[event], not_attached);
    }
}

static uint64_t usage_of_threads(const struct process *process, enum usage_field field)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        sum += usage_between(&thread->then, &thread->now, field).value;
    }
    return sum;
}

/*
 * The CPU clock of the process shows whether its threads add up. If the process or a thread has
 * vanished, only netlink can show that no thread was born unseen.
 */
static struct coverage check_coverage(const struct task_context *context,
                                      const struct process *process)
{
    bool vanished = process->life == LIFE_VANISHED;
    bool uncounted = false;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        vanished |= thread->vanished && !thread->exit_reported;
        uncounted |= !thread->had_counter && activity_may_be_work(thread_activity(context, thread));
    }
    uint64_t seen = usage_of_threads(process, USAGE_CPU_TIME) + (uint64_t)process->thread_lead_then;
    bool missed = context->exact_times && !vanished
                      ? seen < usage_between(&process->then, &process->now, USAGE_CPU_TIME).value
                      : process->gaps & GAP_UNLISTED_THREAD || context->may_miss_threads;
    missed |= process->gaps & GAP_THREADS_REPLACED || process->thread_list == THREADS_LISTED_LATE ||
              process->threads.length == 0;
    missed |= process->gaps & GAP_UNLISTED_THREAD && !process_inherits_counters(process);
    bool mixed = process_inherits_counters(process) && (missed || uncounted);
    bool churn = process->thread_list != THREADS_UNLISTED && (missed || vanished);
    return (struct coverage){missed, mixed, churn};
}

/* Marks the counts that are lower bounds, and replaces "no counter" by the reason if known. */
static void apply_qualities(const struct task_context *context, const struct process *process,
                            struct count *counts)
{
    for (size_t i = 0; i < context->events->length; i++) {
        const struct event *event = &context->events->events[i];
        unsigned always = context->run->events[i].quality;
        /* The sleep of a stuck thread is known even where no other sleep is. */
        bool is_stuck =
            event->usage == USAGE_IO_WAIT_TIME && counts[i].value > 0 && !event->why_unsupported[0];
        if (always && !is_stuck)
            counts[i] = (struct count){.quality = always};
        else if (process->gaps & GAP_LATE_START)
            counts[i] = count_partial(counts[i]);
        if (counts[i].quality == QUALITY_NOT_ATTACHED && process->refusal &&
            event->usage == USAGE_NONE)
            counts[i].quality = process->refusal;
    }
}

static struct entity *thread_entity(const struct task_context *context,
                                    const struct process *process, struct thread *thread)
{
    return identity_update_thread(&context->identity, &thread->entity, process->entity, thread->id,
                                  thread->tid, thread->start, thread->name);
}

/* Adds a copy of `template_row` with these counts. NULL counts make the row of an idle task. */
static void add_row(struct task_context *context, const struct process *process, struct rows *rows,
                    const struct row *template_row, const struct count *counts)
{
    struct row *row = rows_add(rows, template_row->entity);
    *row = *template_row;
    row->key = template_row->entity->id;
    if (counts) {
        memcpy(row->counts, counts, rows->events * sizeof *counts);
        return;
    }
    run_zero_counts(context->run, row->counts);
    apply_qualities(context, process, row->counts);
}

static void add_idle_thread(struct task_context *context, const struct process *process,
                            struct thread *thread, const struct row *template_row,
                            struct snapshot *snapshot)
{
    if (!context->detail.threads || !task_context_shows_idle(context) || thread->exited)
        return;
    struct row row = *template_row;
    row.entity = thread_entity(context, process, thread);
    row.state = (uint8_t)thread->state;
    add_row(context, process, &snapshot->idle->threads, &row, NULL);
}

/* /proc shows neither time of a process that has run for less than 10 ms. */
static double user_share(const struct process *process)
{
    return time_split_user_share(&process->now, process->stat.kernel_thread ? 0 : 0.5);
}

/* Adds a row for each thread if the process is split, and sums the threads in `sums`. */
static void add_thread_rows(struct task_context *context, const struct process *process,
                            struct row *template_row, bool use_counters, struct snapshot *snapshot,
                            struct count *sums)
{
    struct packed_cpus cpus = {0};
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        enum activity activity = thread_activity(context, thread);
        if (activity == ACTIVITY_IDLE) {
            if (template_row->split)
                add_idle_thread(context, process, thread, template_row, snapshot);
            continue;
        }
        struct count counts[EVENTS_MAX];
        thread_counts(context, thread, use_counters, counts);
        counts_add(sums, counts, context->events->length);
        if (activity != ACTIVITY_STUCK)
            thread_add_load(context, thread, counts[EVENT_TASK_CLOCK].value);
        if (activity == ACTIVITY_RAN)
            packed_cpus_set(&cpus, thread->cpu);
        if (!template_row->split || activity == ACTIVITY_UNKNOWN)
            continue;
        struct row row = *template_row;
        packed_cpus_set(&row.cpus, thread->cpu);
        row.entity = thread_entity(context, process, thread);
        row.exited = thread->exited &&
                     !(process->gaps & GAP_THREADS_REPLACED && thread->tid == process->pid);
        row.exited |= process_has_exited(process);
        row.state = (uint8_t)(thread->exited ? STATE_UNKNOWN : thread->state);
        time_split_interval(context, &thread->then, &thread->now,
                            time_split_user_share(&thread->now, user_share(process)),
                            &thread->split_carry, counts);
        apply_qualities(context, process, counts);
        add_row(context, process, &snapshot->threads, &row, counts);
    }
    template_row->cpus = cpus;
}

static struct count inherited_sum(const struct process *process, size_t event)
{
    bool late = process->counter_mode == COUNTERS_INHERITED_LATE ||
                process->thread_list == THREADS_LISTED_LATE;
    struct count sum = {.quality = late ? QUALITY_NOT_ATTACHED : 0};
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        if (thread->had_counter)
            count_add(&sum, thread->counted[event]);
    }
    return sum;
}

/*
 * Notes how far the rows are ahead of the process's totals in /proc. Threads are read after their
 * process, so they can be ahead of it, or behind if one only seemed idle. Counters measure time and
 * faults in their own way, and that difference must not accumulate.
 */
static void update_reported_ahead(const struct task_context *context, struct process *process,
                                  const struct count *counts)
{
    int64_t ahead[USAGE_FIELDS] = {0};
    bool from_counters = process->thread_list != THREADS_UNLISTED && !process->prefers_proc &&
                         process_has_counters(process);
    for (size_t i = 0; i < context->events->length; i++) {
        enum usage_field field = context->events->events[i].usage;
        struct count whole = usage_between(&process->then, &process->now, field);
        if (!quality_known(whole.quality))
            continue;
        uint64_t reported = from_counters && !process_inherits_counters(process)
                                ? usage_of_threads(process, field)
                                : counts[i].value;
        int64_t gained = (int64_t)reported - (int64_t)whole.value;
        ahead[field] = process_inherits_counters(process) ? MAX(gained, 0)
                                                          : process->reported_ahead[field] + gained;
    }
    memcpy(process->reported_ahead, ahead, sizeof ahead);
}

/*
 * A view of threads raises the total to the sum of its rows, so the work by which the threads are
 * ahead of their process must be in this interval's count, and not in the next one's too. That
 * needs threads that never lag, and only those of a launched command are read even if they seem
 * idle.
 */
static struct count unreported_with_thread_lead(const struct process *process,
                                                enum usage_field field)
{
    struct count whole = unreported(process, field);
    if (process->descendant && quality_known(whole.quality))
        whole.value = MAX(whole.value, usage_of_threads(process, field));
    return whole;
}

/*
 * A process's count comes from the best of three sources: its inherited counters, the sum of its
 * threads, and its totals in /proc. The sources are read one after another, so each change of
 * source loses or repeats the work in between. That is why a process stays with /proc once its
 * threads begin to come and go.
 */
static void add_busy_rows(struct task_context *context, struct process *process,
                          struct row *template_row, struct snapshot *snapshot)
{
    struct coverage coverage = check_coverage(context, process);
    struct count counts[EVENTS_MAX] = {0};
    template_row->split |=
        coverage.missed && (process->gaps & GAP_UNLISTED_THREAD || process->life != LIFE_VANISHED);
    template_row->split |= process->prefers_proc;
    add_thread_rows(context, process, template_row, !coverage.mixed, snapshot, counts);
    process->prefers_proc =
        !process_inherits_counters(process) && (process->prefers_proc || coverage.churn);

    for (size_t i = 0; i < context->events->length; i++) {
        if (coverage.missed)
            count_add(&counts[i], not_attached);
        struct count whole = unreported_with_thread_lead(process, context->events->events[i].usage);
        counts[i] =
            process->prefers_proc ? count_best(whole, counts[i]) : count_best(counts[i], whole);
        if (process_inherits_counters(process))
            counts[i] = count_best(inherited_sum(process, i), counts[i]);
    }
    update_reported_ahead(context, process, counts);
    time_split_interval(context, &process->then, &process->now, user_share(process),
                        &process->split_carry, counts);
    apply_qualities(context, process, counts);
    add_row(context, process, &snapshot->processes, template_row, counts);
    counts_add(snapshot->total, counts, context->events->length);
}

static void add_idle_rows(struct task_context *context, struct process *process,
                          const struct row *template_row, struct snapshot *snapshot)
{
    add_row(context, process, &snapshot->idle->processes, template_row, NULL);
    for (size_t i = 0; template_row->split && i < process->threads.length; i++)
        add_idle_thread(context, process, process->threads.items[i], template_row, snapshot);
}

/*
 * Starts the threads' next interval, and frees those that exited. The main thread is kept, and so
 * is a thread whose counter other threads have inherited.
 */
static void restart_threads(struct task_context *context, struct process *process)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (thread->exited && !process_inherits_counters(process))
            thread_detach(context, thread);
        thread_restart(context, thread);
        if (!thread->exited || thread->counter || thread->tid == process->pid) {
            process->threads.items[kept++] = thread;
            continue;
        }
        if (map_get(&process->threads_by_tid, (uint64_t)thread->tid) == thread)
            map_remove(&process->threads_by_tid, (uint64_t)thread->tid);
        thread_free(context, thread);
    }
    process->threads.length = kept;
}

void process_rows_add(struct task_context *context, struct process *process,
                      struct snapshot *snapshot)
{
    if (process->activity == PROCESS_RAN || process->descendant)
        read_counters(context, process);
    if (!process_is_active(process) && !task_context_shows_idle(context))
        return;
    struct row template_row = {
        .entity = process_entity(context, process),
        .memory = process_has_exited(process) ? MEMORY_ALL_UNKNOWN
                                              : procfs_memory(context->proc, process->pid,
                                                              &process->stat, context->detail.swap),
        .processes = 1,
        .exited = process_has_exited(process),
        .state = (uint8_t)process_state(process),
        .named = context->scope->pid_count > 0,
        .split = process->threads.length > 1 || process->stat.threads > 1,
    };
    if (!process_is_active(process)) {
        add_idle_rows(context, process, &template_row, snapshot);
        return;
    }
    if (!scope_awaits_exec(context->scope, process->pid, process->stat.name))
        add_busy_rows(context, process, &template_row, snapshot);
    restart_threads(context, process);
    process->then = process->now;
    process->thread_lead_then = process->thread_lead_now;
    process->activity = PROCESS_RAN;
    process->thread_list = THREADS_LISTED;
    process->gaps &= ~(unsigned)(GAP_LATE_START | GAP_UNLISTED_THREAD);
    if (process_inherits_counters(process))
        process->counter_mode = COUNTERS_INHERITED;
}
