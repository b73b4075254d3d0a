#include "collect/engine.h"

#include "collect/event_probe.h"
#include "collect/hints.h"
#include "util/debug_log.h"

static bool make_plan(struct engine *engine, struct plan *plan, struct error *error)
{
    bool no_copies = engine->ops && engine->ops->uses_papi;
    engine->planned_at = clock_read(CLOCK_MONOTONIC);
    return event_probe_plan(&engine->machine, engine->events,
                            event_mask_and(engine->wanted, engine->countable), no_copies, plan,
                            error);
}

bool engine_make_plan(struct engine *engine, struct event_mask wanted, struct error *error)
{
    engine->machine.one_by_one &= event_mask_equal(wanted, engine->wanted);
    engine->wanted = wanted;
    engine->plan_is_stale = false;
    return make_plan(engine, &engine->plan, error);
}

/* When the counter is given back, engine_review_plan joins the groups again. */
void engine_reserve_for_sampling(struct engine *engine)
{
    struct sampling_counter *sampling = engine->machine.sampling;
    struct plan fresh;
    sampling->reserved = sampling->encoding.hardware && engine->machine.has_pmu;
    if (!sampling->reserved)
        return;
    if (pmu_support_can_sample(&engine->machine) && make_plan(engine, &fresh, &(struct error){0})) {
        engine->plan_is_stale |= fresh.hardware_groups > 1;
    } else {
        sampling->reserved = false;
        debug_log("engine: no counter can be spared for sampling");
    }
}

bool engine_start(struct engine *engine, struct procfs *proc, struct error *error)
{
    engine->needs_restart = engine->follows_threads = engine->pins = false;
    engine->min_cpu_time = 0;
    if (!engine->ops->start(engine, proc, error))
        return false;
    if (engine->descriptors == 0)
        return true;
    size_t counters = engine->budget / engine->descriptors;
    /* The total of a launched command takes one counter's worth of descriptors. */
    size_t reserved = engine->command ? 1 : 0;
    if (counters > reserved) {
        engine->short_of_descriptors =
            engine->budget < DESCRIPTORS_MAX && counters - reserved < engine->capacity;
        engine->capacity = MIN(engine->capacity, counters - reserved);
        return true;
    }
    engine_stop(engine);
    char text[NOTICE_SIZE];
    hint_on_descriptors("is too low for counters", text);
    return error_fail(error, "%s", text);
}

void engine_stop(struct engine *engine)
{
    if (engine->ops->stop)
        engine->ops->stop(engine);
}

static bool lacks_turn(const struct plan *plan, const struct count *counts)
{
    for (size_t i = 0; i < plan->event_count; i++)
        if (plan_counts(plan, i) && counts[i].quality & QUALITY_NOT_SCHEDULED)
            return true;
    return false;
}

/* A process that ran only briefly can miss the turn of a group that does run. */
static bool has_starved_process(const struct plan *plan, const struct rows *processes)
{
    uint64_t several_rounds = plan->hardware_groups * 50 * MILLISECOND;
    for (size_t i = 0; i < processes->length; i++) {
        const struct count *counts = rows_at(processes, i)->counts;
        if (counts[EVENT_TASK_CLOCK].value > several_rounds && lacks_turn(plan, counts))
            return true;
    }
    return false;
}

/*
 * The counts say when to try the PMU again. Pinned counters lose nothing when they displace another
 * tool's, so an engine with a successor always tries it. Only counting shows whether events that
 * are counted one by one can be joined again, and a failure costs an interval, so those tries get
 * rarer.
 */
void engine_review_plan(struct engine *engine, const struct snapshot *snapshot)
{
    enum { SPLITS_MAX = 8 };
    const struct plan *plan = &engine->plan;
    struct pmu_support *machine = &engine->machine;
    size_t groups = plan->hardware_groups;
    int64_t age = clock_read(CLOCK_MONOTONIC) - engine->planned_at;
    if (groups == 0 || age < SECOND)
        return;
    bool starved = has_starved_process(plan, &snapshot->processes);
    bool may_split = starved || lacks_turn(plan, snapshot->total) || engine->successor;
    bool may_join = groups > 1 && age > (10 * SECOND) << (machine->one_by_one ? engine->splits : 0);
    machine->one_by_one &= !may_join || starved;
    struct plan fresh;
    struct error error;
    if (!(may_split || may_join) || !make_plan(engine, &fresh, &error))
        return;
    /* Counters can be held on other CPUs only, or on the threads that are counted. */
    bool is_named_papi = engine->ops->uses_papi && !engine->successor;
    if (starved && fresh.hardware_groups <= groups && !is_named_papi) {
        engine->splits += !machine->one_by_one && engine->splits < SPLITS_MAX;
        machine->one_by_one = true;
        if (!make_plan(engine, &fresh, &error))
            return;
    }
    engine->plan_is_stale = (may_split && fresh.hardware_groups > groups) ||
                            (may_join && fresh.hardware_groups < groups);
    if (engine->plan_is_stale)
        debug_log("engine: the number of hardware groups must now be %zu, not %zu",
                  fresh.hardware_groups, groups);
}

bool engine_traces_interrupts(const struct engine *engine, struct event_mask wanted)
{
    FOR_EACH_EVENT (i, wanted)
        if (engine->events->events[i].usage == USAGE_IRQ_TIME)
            return engine->ops->counts_on_cpus;
    return false;
}

bool engine_must_replan(const struct engine *engine, struct event_mask wanted)
{
    return engine->plan_is_stale ||
           engine_traces_interrupts(engine, wanted) !=
               engine_traces_interrupts(engine, engine->wanted) ||
           !event_mask_equal(event_mask_and(wanted, engine->countable),
                             event_mask_and(engine->wanted, engine->countable));
}

void engine_replan(struct engine *engine, struct event_mask wanted)
{
    struct plan old = engine->plan;
    struct error error;
    engine->switch_failed = !engine_make_plan(engine, wanted, &error);
    if (engine->switch_failed) {
        debug_log("engine: no plan for the new events: %s", error.message);
        engine->plan = old;
    }
}

bool engine_restart(struct engine *engine, struct procfs *proc, struct event_mask wanted,
                    struct error *error)
{
    struct plan old = engine->plan;
    engine_stop(engine);
    if (engine_must_replan(engine, wanted))
        engine_replan(engine, wanted);
    if (engine->successor) {
        if (engine->plan.hardware_groups <= 1 && engine_start(engine, proc, error))
            return true;
        debug_log("engine %s: takes over", engine->successor->name);
        *error = (struct error){0};
        engine->ops = engine->successor;
        engine->successor = NULL;
        engine_replan(engine, wanted);
    }
    if (engine_start(engine, proc, error))
        return true;
    debug_log("engine: the restart failed, so the old events stay: %s", error->message);
    engine->plan = old;
    engine->switch_failed = true;
    *error = (struct error){0};
    return engine_start(engine, proc, error);
}
