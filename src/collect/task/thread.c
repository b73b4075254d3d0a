#include "collect/task/thread.h"

#include <errno.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/text.h"

static const struct count not_attached = {.quality = QUALITY_NOT_ATTACHED};

struct thread *thread_new(struct task_context *context, pid_t pid, pid_t tid, uint64_t id)
{
    struct thread *thread =
        xcalloc(1, sizeof *thread + context->events->length * sizeof thread->counted[0]);
    thread->pid = pid;
    thread->tid = tid;
    thread->id = id;
    thread_observe(context, thread, false);
    if (thread->vanished) {
        free(thread);
        return NULL;
    }
    return thread;
}

void thread_free(struct task_context *context, struct thread *thread)
{
    thread_detach(context, thread);
    entity_release(thread->entity);
    free(thread);
}

void thread_vanish(struct thread *thread)
{
    thread->vanished |= !thread->exited;
    thread->exited = true;
}

void thread_set_state(const struct task_context *context, struct thread *thread,
                      enum task_state state)
{
    if (state != thread->state)
        thread->state_tick = context->tick;
    thread->state = state;
}

void thread_observe(const struct task_context *context, struct thread *thread, bool even_if_idle)
{
    if (thread->exited)
        return;
    bool seen = usage_has(&thread->now, USAGE_CPU_TIME);
    struct usage times = {0};
    struct procfs_stat stat;
    if (context->exact_times) {
        if (!procfs_read_times(context->proc, thread->pid, thread->tid, &times)) {
            thread_vanish(thread);
            return;
        }
        if (seen && !even_if_idle && !state_is_waiting(thread->state) &&
            times.values[USAGE_CPU_TIME] == thread->now.values[USAGE_CPU_TIME])
            return;
    }
    if (!procfs_read_stat(context->proc, thread->pid, thread->tid, &stat) ||
        (seen && stat.start != thread->start) ||
        (context->need_switches &&
         !procfs_read_switches(context->proc, thread->pid, thread->tid, &stat.usage))) {
        thread_vanish(thread);
        return;
    }
    thread->now = stat.usage;
    if (context->exact_times) {
        usage_set(&thread->now, USAGE_CPU_TIME, times.values[USAGE_CPU_TIME]);
        usage_set(&thread->now, USAGE_WAIT_TIME, times.values[USAGE_WAIT_TIME]);
    }
    if (pmu_support_has_usage(&context->engine->machine, USAGE_IO_WAIT_TIME))
        usage_set(&thread->now, USAGE_IO_WAIT_TIME, stat.block_io_wait);
    thread_set_state(context, thread, stat.state);
    thread->start = stat.start;
    thread->cpu = stat.cpu;
    thread->exited = stat.zombie;
    text_copy(thread->name, sizeof thread->name, stat.name);
}

static struct count from_proc(const struct task_context *context, const struct thread *thread,
                              size_t event)
{
    struct count count =
        usage_between(&thread->then, &thread->now, context->events->events[event].usage);
    return thread->vanished ? count_partial(count) : count;
}

static void clear_counted(const struct task_context *context, struct thread *thread)
{
    for (size_t i = 0; i < context->events->length; i++)
        thread->counted[i] =
            plan_counts(&context->engine->plan, i) ? (struct count){0} : not_attached;
}

void thread_read(const struct task_context *context, struct thread *thread)
{
    struct engine *engine = context->engine;
    struct count slots[SLOTS_MAX];
    struct count events[EVENTS_MAX];
    if (!thread->counter)
        return;
    engine->ops->read(engine, thread->counter, slots);
    plan_fold(&engine->plan, slots, events);
    counts_add(thread->counted, events, context->events->length);
}

/*
 * Reads /proc and then the counter. What the thread does in between is in neither reading. That is
 * microseconds, unless pmctop loses the CPU, and then the reads are repeated. Returns false if a
 * gap remains. An inherited counter gets one try, since a second read of /proc would not make up
 * for the work of the other threads that it counts.
 */
static bool read_both(const struct task_context *context, struct thread *thread)
{
    enum { TRIES = 4 };
    const struct count *time = &thread->counted[EVENT_TASK_CLOCK];
    for (int tries = 0; tries < (thread->counter_is_inherited ? 1 : TRIES); tries++) {
        uint64_t before = time->value;
        thread_observe(context, thread, true);
        thread_read(context, thread);
        if (time->value - before < MILLISECOND / 4 || thread->exited)
            return !thread->vanished || time->value == before;
    }
    return false;
}

bool thread_follow_counter(const struct task_context *context, struct thread *thread)
{
    struct count in_proc = usage_between(&thread->then, &thread->now, USAGE_CPU_TIME);
    bool ahead = !thread->counter_is_inherited && !thread->exited &&
                 thread->counted[EVENT_TASK_CLOCK].value > in_proc.value + MILLISECOND;
    if (ahead)
        read_both(context, thread);
    return ahead;
}

/* Accounts for the part of the interval that passed before the counter was attached. */
static void count_before_attach(const struct task_context *context, struct thread *thread)
{
    bool continuous = read_both(context, thread);
    bool newborn = thread->then.values[USAGE_CPU_TIME] == 0;
    bool late =
        context->proc->clock(CLOCK_BOOTTIME) - context->interval_start > context->attach_grace;
    bool missed = newborn || (late && activity_may_be_work(thread_activity(context, thread)));
    for (size_t i = 0; i < context->events->length; i++) {
        if (!plan_counts(&context->engine->plan, i))
            continue;
        struct count so_far = from_proc(context, thread, i);
        if (quality_known(so_far.quality))
            thread->counted[i] = continuous ? so_far : count_partial(so_far);
        else if (missed)
            count_add(&thread->counted[i], not_attached);
    }
}

int thread_attach(struct task_context *context, struct thread *thread, unsigned flags)
{
    thread->counter = context->engine->ops->attach(context->engine, thread->tid, flags);
    if (!thread->counter)
        return errno;
    context->counters++;
    thread->had_counter = true;
    thread->counter_is_inherited = flags & PERF_THREADS;
    clear_counted(context, thread);
    if (!(flags & PERF_ON_EXEC))
        count_before_attach(context, thread);
    return 0;
}

void thread_detach(struct task_context *context, struct thread *thread)
{
    if (!thread->counter)
        return;
    context->engine->ops->detach(context->engine, thread->counter);
    context->counters--;
    thread->counter = NULL;
    thread->had_counter = false;
}

/*
 * A thread cannot enter a waiting state a second time without running. The CPU time of one that
 * runs moves only at the kernel's ticks, and on a CPU without ticks only its user and system time
 * do.
 */
static bool is_stuck(const struct task_context *context, const struct thread *thread)
{
    for (enum usage_field field = USAGE_CPU_TIME; field <= USAGE_SYSTEM_TIME; field++) {
        struct count time = usage_between(&thread->then, &thread->now, field);
        if (time.value > 0 || time.quality)
            return false;
    }
    bool may_be_running = thread->state == STATE_RUNNABLE && context->duration <= 10 * MILLISECOND;
    return context->exact_times && state_is_waiting(thread->state) &&
           thread->state_tick < context->tick && !may_be_running;
}

enum activity thread_activity(const struct task_context *context, const struct thread *thread)
{
    if (thread->exit_reported)
        return ACTIVITY_IDLE;
    bool counted = thread->had_counter && !thread->counter_is_inherited &&
                   thread->counted[EVENT_TASK_CLOCK].value > 0;
    if (thread->exited || counted)
        return ACTIVITY_RAN;
    if (is_stuck(context, thread))
        return ACTIVITY_STUCK;
    if (usage_grew(&thread->then, &thread->now))
        return ACTIVITY_RAN;
    struct count time = usage_between(&thread->then, &thread->now, USAGE_CPU_TIME);
    return quality_known(time.quality) ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;
}

/*
 * The interval's part of the waits in `state`, which /proc has in `field` once they end. It leaves
 * out what earlier rows have. A wait that began in an earlier interval may not fit this one. The
 * rest is then kept only if the thread waits again, since /proc lacks the start of that wait in
 * turn.
 */
static struct count settle_wait(const struct task_context *context, const struct thread *thread,
                                enum usage_field field, enum task_state state, int64_t *ahead)
{
    struct count wait = usage_between(&thread->then, &thread->now, field);
    int64_t owed = (int64_t)wait.value - *ahead;
    bool waits = thread->state == state;
    if (waits && thread_activity(context, thread) == ACTIVITY_STUCK) {
        *ahead = context->duration - owed;
        return (struct count){.value = (uint64_t)context->duration};
    }
    bool is_old = *ahead != 0 || count_of_wait(wait.value, context->duration).quality;
    *ahead = 0;
    if (!quality_known(wait.quality))
        return wait;
    int64_t ran = (int64_t)usage_between(&thread->then, &thread->now, USAGE_CPU_TIME).value;
    int64_t room = MAX(context->duration - ran, 0);
    if (is_old && owed > room) {
        *ahead = waits ? -MIN(owed - room, context->duration) : 0;
        owed = room;
        wait.quality |= QUALITY_SCALED;
    }
    wait.value = (uint64_t)MAX(owed, 0);
    /* Delay accounting has only the sleep for block devices. */
    return thread->vanished || field == USAGE_IO_WAIT_TIME ? count_partial(wait) : wait;
}

void thread_counts(const struct task_context *context, struct thread *thread, bool use_counter,
                   struct count *counts)
{
    bool stuck = thread_activity(context, thread) == ACTIVITY_STUCK;
    for (size_t i = 0; i < context->events->length; i++) {
        counts[i] = from_proc(context, thread, i);
        if (use_counter && thread->had_counter)
            counts[i] = count_best(thread->counted[i], counts[i]);
        if (stuck && !quality_known(counts[i].quality))
            counts[i] = (struct count){0};
    }
    task_context_set_count(
        context, counts, USAGE_WAIT_TIME,
        settle_wait(context, thread, USAGE_WAIT_TIME, STATE_RUNNABLE, &thread->wait_ahead));
    task_context_set_count(
        context, counts, USAGE_IO_WAIT_TIME,
        settle_wait(context, thread, USAGE_IO_WAIT_TIME, STATE_BLOCKED, &thread->io_wait_ahead));
}

void thread_restart(const struct task_context *context, struct thread *thread)
{
    thread->then = thread->now;
    thread->exit_reported = thread->exited;
    thread->had_counter = thread->counter != NULL;
    clear_counted(context, thread);
}

uint64_t thread_load(const struct task_context *context, const struct thread *thread)
{
    enum { FORGOTTEN = 16 };
    uint64_t age = context->tick - thread->loaded_at;
    return age < FORGOTTEN ? thread->load >> age : 0;
}

void thread_add_load(const struct task_context *context, struct thread *thread, uint64_t cpu_time)
{
    thread->load = thread_load(context, thread) + MAX(cpu_time, (uint64_t)1);
    thread->loaded_at = context->tick;
}
