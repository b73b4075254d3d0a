#include "collect/engine.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "collect/collector.h"
#include "collect/event_probe.h"
#include "collect/hints.h"
#include "collect/perf_event.h"
#include "event/papi_presets.h"
#include "system/procfs.h"
#include "util/text.h"

/* For netlink, for reading /proc, and for the output. */
enum { DESCRIPTORS_SPARE = 12 };

/* No counters: the bookkeeping then has only /proc to go by. */
static const struct engine_ops proc_engine = {"proc", &task_collector, .start = NULL};

/* In the order in which "auto" tries them. */
static const struct engine_ops *const engines[] = {&bpf_engine, &papi_engine, &perf_engine,
                                                   &proc_engine};

const char *engine_name(size_t index)
{
    if (index == 0)
        return "auto";
    return index <= COUNT_OF(engines) ? engines[index - 1]->name : NULL;
}

static void count_descriptor(int fd, void *context)
{
    (void)fd;
    (*(size_t *)context)++;
}

/* Raises the soft limit as far as is useful, and returns how many descriptors counters may take. */
static size_t descriptor_budget(struct procfs *proc, size_t spare)
{
    size_t taken = DESCRIPTORS_SPARE + spare;
    procfs_list_folder(proc, "self/fd", count_descriptor, &taken);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    struct rlimit raised = {MIN(limit.rlim_max, (rlim_t)(DESCRIPTORS_MAX + taken)), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    return limit.rlim_cur > taken ? (size_t)MIN(limit.rlim_cur - taken, (rlim_t)DESCRIPTORS_MAX)
                                  : 0;
}

/* The total of a launched command takes one counter's worth of descriptors. */
static bool start_within_budget(struct engine *engine, struct procfs *proc, struct error *error)
{
    if (!engine->ops->start(engine, proc, error))
        return false;
    if (engine->descriptors == 0)
        return true;
    size_t counters = engine->budget / engine->descriptors;
    size_t reserved = engine->command ? 1 : 0;
    if (counters > reserved) {
        engine->short_of_descriptors =
            engine->budget < DESCRIPTORS_MAX && counters - reserved < engine->capacity;
        engine->capacity = MIN(engine->capacity, counters - reserved);
        return true;
    }
    engine->ops->stop(engine);
    char text[NOTICE_SIZE];
    hint_on_descriptors("is too low for counters", text);
    return error_fail(error, "%s", text);
}

static bool make_plan(struct engine *engine, struct event_mask wanted, struct error *error)
{
    engine->wanted = wanted;
    return event_probe_plan(&engine->machine, engine->events,
                            event_mask_and(wanted, engine->countable), engine->ops == &papi_engine,
                            &engine->plan, error);
}

static bool start(struct engine *engine, const struct engine_ops *ops,
                  const struct engine_request *request, struct procfs *proc, const struct run *run,
                  struct error *error)
{
    if (request->per_cpu && ops != &bpf_engine)
        return error_fail(error,
                          "it cannot tell CPUs apart, as -C and -g cpu need. Fix: --engine bpf");
    engine->ops = ops;
    engine->descriptors = engine->capacity = 0;
    engine->least_span = 0;
    engine->follows_threads = engine->pins = false;
    if (ops == &proc_engine) {
        engine->countable = (struct event_mask){0};
        return make_plan(engine, request->wanted, error);
    }
    /* The usual fix, a lower paranoid level, is not enough for bpf. */
    if (ops == &bpf_engine && hint_is_lower_paranoid(&engine->machine))
        return error_fail(error, "it needs root, or CAP_SYS_ADMIN at this perf_event_paranoid");
    if (engine->machine.refusal) {
        char text[NOTICE_SIZE];
        hint_on_refusal(&engine->machine, request->program, text);
        return error_fail(error, "%s",
                          engine->machine.has_pmu || engine->machine.refusal == EBUSY
                              ? text
                              : "perf_event_open is not allowed");
    }
    if (!plan_counts(&engine->plan, EVENT_TASK_CLOCK))
        return error_fail(error, "the kernel's task-clock event does not open: %s",
                          run->events[EVENT_TASK_CLOCK].reason);
    if (ops == &papi_engine && engine->plan.hardware_groups > 1 &&
        !make_plan(engine, request->wanted, error))
        return false;
    engine->budget = ops->attach ? descriptor_budget(proc, request->spare) : 0;
    return start_within_budget(engine, proc, error);
}

/* For a few processes, bpf would tax every switch. PAPI can work, yet count worse than perf. */
static bool suits(const struct engine *engine, const struct engine_ops *ops,
                  const struct engine_request *request)
{
    if (ops == &bpf_engine)
        return request->wide || request->per_cpu;
    if (ops != &papi_engine || !engine->machine.has_pmu)
        return true;
    return engine->plan.hardware_groups <= 1 &&
           (!request->command || pmu_support_fits_twice(&engine->machine, &engine->plan));
}

static bool choose(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                   struct run *run, struct error *error)
{
    bool automatic = strcmp(request->name, "auto") == 0;
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        const struct engine_ops *ops = engines[i];
        if (automatic ? !suits(engine, ops, request) : strcmp(request->name, ops->name) != 0)
            continue;
        if (start(engine, ops, request, proc, run, error))
            return true;
        if (automatic && request->per_cpu)
            return error_context(error,
                                 "-C and -g cpu need the bpf engine, which cannot work here");
        text_copy(engine->refusal, sizeof engine->refusal, error->message);
        if (ops == &bpf_engine)
            text_copy(run->fallback, sizeof run->fallback, error->message);
        if (!automatic)
            return error_context(error, "the %s engine cannot work here", ops->name);
    }
    return error_usage(error, "unknown engine '%s'", request->name);
}

bool engine_open(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                 struct run *run, struct error *error)
{
    *engine = (struct engine){.machine = *request->machine,
                              .events = request->events,
                              .command = request->command,
                              .opened = clock_read(CLOCK_BOOTTIME)};
    engine->countable = event_probe_all(&engine->machine, engine->events, run);
    if (!make_plan(engine, request->wanted, error) || !choose(engine, request, proc, run, error)) {
        preset_stop_papi();
        return false;
    }
    if (engine->ops != &papi_engine)
        preset_stop_papi();
    event_probe_describe(&engine->machine, engine->events, engine->countable, run);
    text_copy(run->engine, sizeof run->engine, engine->ops->name);
    run->kernel_level = engine->machine.kernel_level || engine->capacity == 0;
    return true;
}

bool engine_must_replan(const struct engine *engine, struct event_mask wanted)
{
    return !event_mask_equal(event_mask_and(wanted, engine->countable),
                             event_mask_and(engine->wanted, engine->countable));
}

void engine_replan(struct engine *engine, struct event_mask wanted)
{
    struct plan old = engine->plan;
    struct error ignored;
    engine->stuck = !make_plan(engine, wanted, &ignored);
    if (engine->stuck)
        engine->plan = old;
}

bool engine_restart(struct engine *engine, struct procfs *proc, struct event_mask wanted,
                    struct error *error)
{
    struct plan old = engine->plan;
    engine->ops->stop(engine);
    if (engine_must_replan(engine, wanted))
        engine_replan(engine, wanted);
    if (start_within_budget(engine, proc, error))
        return true;
    engine->plan = old;
    engine->stuck = true;
    *error = (struct error){0};
    return start_within_budget(engine, proc, error);
}

void engine_close(struct engine *engine)
{
    if (engine->ops->stop)
        engine->ops->stop(engine);
}
