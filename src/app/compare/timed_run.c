#include "app/compare/timed_run.h"

#include <errno.h>

#include "collect/engine_select.h"
#include "event/papi_presets.h"

enum { KIB = 1024 };

bool run_meter_open(struct run_meter *meter, struct setup *setup, const char *program,
                    struct error *error)
{
    struct engine_request request = {
        "perf",         program,       &setup->machine,
        &setup->events, &meter->scope, .wanted = event_mask_first(setup->events.length)};
    meter->setup = setup;
    papi_library_stop();
    if (engine_select(&meter->engine, &request, setup->proc, &meter->run, error))
        return true;
    request.name = "proc";
    return error->kind != ERROR_USAGE &&
           engine_select(&meter->engine, &request, setup->proc, &meter->run, error);
}

void run_meter_close(struct run_meter *meter)
{
    engine_stop(&meter->engine);
}

const char *run_meter_obstacle(const struct run_meter *meter, size_t event)
{
    struct usage reported = usage_of_rusage(&(struct rusage){0});
    if (usage_has(&reported, meter->setup->events.events[event].usage) ||
        (meter->engine.ops->attach && plan_counts(&meter->engine.plan, event)))
        return NULL;
    return meter->run.events[event].quality ? meter->run.events[event].reason
                                            : "the kernel keeps no total of it for a command";
}

/* The kernel stops counting at a setuid program, which shows in the counted CPU time. */
static void read_counts(struct engine *engine, struct counter *counter, uint64_t cpu_time,
                        struct count counts[EVENTS_MAX])
{
    struct count slots[SLOTS_MAX];
    for (size_t i = 0; i < EVENTS_MAX; i++)
        counts[i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
    if (!counter)
        return;
    engine->ops->read(engine, counter, slots);
    plan_fold(&engine->plan, slots, counts);
    if (counted_time_falls_short(counts[EVENT_TASK_CLOCK].value, cpu_time))
        counts_mark_partial(counts, engine->plan.event_count);
}

/* A process keeps its peak through an exec, so a smaller command shows the size of pmctop's fork.
 */
static struct count peak_of(const struct rusage *usage, uint64_t kib_before_exec)
{
    enum { TOUCHED_BY_EXEC_KIB = 512 };
    uint64_t kib = (uint64_t)usage->ru_maxrss;
    return (struct count){kib * KIB,
                          kib <= kib_before_exec + TOUCHED_BY_EXEC_KIB ? QUALITY_SCALED : 0};
}

bool timed_run(struct run_meter *meter, struct launcher *launcher,
               const struct benchmark *benchmark, struct run_result *result, struct error *error)
{
    struct engine *engine = &meter->engine;
    struct workload *workload = &launcher->workload;
    struct counter *counter = NULL;
    uint64_t kib_before_exec = 0;
    bool knows_peak =
        procfs_read_status(meter->setup->proc, workload->pid, "VmHWM", &kib_before_exec);
    /* If the child has ended already, workload_start says why. */
    if (engine->ops->attach &&
        !(counter = engine->ops->attach(engine, workload->pid, PERF_DESCENDANTS | PERF_ON_EXEC)) &&
        errno != ESRCH)
        return error_system(error, "cannot put counters on %s", workload->argv[0]);

    int64_t start = clock_read(CLOCK_MONOTONIC);
    bool started = workload_start(workload, error);
    while (!workload_poll(workload))
        launcher_wait(launcher, -1);
    int64_t end = clock_read(CLOCK_MONOTONIC);

    struct usage usage = usage_of_rusage(&workload->usage);
    struct count counts[EVENTS_MAX];
    read_counts(engine, counter, usage.values[USAGE_CPU_TIME], counts);
    if (counter)
        engine->ops->detach(engine, counter);
    /* The usage lacks the descendants that nobody waited for, and the counter does not. */
    if (counted_time_falls_short(usage.values[USAGE_CPU_TIME], counts[EVENT_TASK_CLOCK].value)) {
        usage = (struct usage){.values[USAGE_CPU_TIME] = counts[EVENT_TASK_CLOCK].value};
        knows_peak = false;
    }
    result->counts[MEASURE_OF_WALL] = (struct count){.value = (uint64_t)(end - start)};
    result->counts[MEASURE_OF_CPU] = (struct count){.value = usage.values[USAGE_CPU_TIME]};
    result->counts[MEASURE_OF_RSS] = knows_peak ? peak_of(&workload->usage, kib_before_exec)
                                                : (struct count){.quality = QUALITY_NOT_ATTACHED};
    for (size_t m = MEASURE_OF_FIRST_EVENT; m < benchmark->measure_count; m++) {
        size_t event = benchmark->measures[m].event;
        enum usage_field field = meter->setup->events.events[event].usage;
        bool counted = plan_counts(&engine->plan, event) && counts[event].quality == 0;
        result->counts[m] = !counted && usage_has(&usage, field)
                                ? (struct count){.value = usage.values[field]}
                                : counts[event];
    }
    return started;
}
