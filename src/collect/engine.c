#include "collect/engine.h"

#include "collect/event_probe.h"
#include "collect/hints.h"
#include "util/debug_log.h"

bool engine_make_plan(struct engine *engine, struct event_mask wanted, struct error *error)
{
    bool no_copies = engine->ops && engine->ops->uses_papi;
    engine->wanted = wanted;
    return event_probe_plan(&engine->machine, engine->events,
                            event_mask_and(wanted, engine->countable), no_copies, &engine->plan,
                            error);
}

bool engine_start(struct engine *engine, struct procfs *proc, struct error *error)
{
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

bool engine_must_replan(const struct engine *engine, struct event_mask wanted)
{
    return !event_mask_equal(event_mask_and(wanted, engine->countable),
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
    if (engine_start(engine, proc, error))
        return true;
    debug_log("engine: the restart failed, so the old events stay: %s", error->message);
    engine->plan = old;
    engine->switch_failed = true;
    *error = (struct error){0};
    return engine_start(engine, proc, error);
}
