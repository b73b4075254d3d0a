#include "collect/engine_select.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "collect/bpf/bpf_engine.h"
#include "collect/event_probe.h"
#include "collect/hints.h"
#include "collect/task/papi_engine.h"
#include "collect/task/perf_engine.h"
#include "event/papi_presets.h"
#include "system/procfs.h"
#include "util/debug_log.h"
#include "util/text.h"

/* Descriptors that are kept for netlink, for reading /proc, and for the output. */
enum { DESCRIPTORS_SPARE = 12 };

/* This engine has no counters, so the task collector has only /proc to go by. */
static const struct engine_ops proc_engine = {.name = "proc"};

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

static bool try_engine(struct engine *engine, const struct engine_ops *ops,
                       const struct engine_request *request, struct procfs *proc,
                       const struct run *run, struct error *error)
{
    if (request->per_cpu && !ops->counts_on_cpus)
        return error_fail(error,
                          "it cannot tell CPUs apart, as -C and -g cpu need. Fix: --engine bpf");
    engine->ops = ops;
    engine->descriptors = engine->capacity = 0;
    /* PAPI pins its counters, so unless the user has named it, it must make way for other tools. */
    bool named = strcmp(request->name, ops->name) == 0;
    engine->successor = ops->uses_papi && !named ? &perf_engine : NULL;
    engine->machine.only_pinned_compete = ops->counts_on_cpus || (ops->uses_papi && named);
    engine->machine.one_by_one &= !engine->machine.only_pinned_compete;
    if (!ops->start) {
        engine->countable = (struct event_mask){0};
        return engine_make_plan(engine, request->wanted, error);
    }
    if (ops->needs_privilege && hint_is_lower_paranoid(&engine->machine))
        return error_fail(error, "it needs root, or CAP_SYS_ADMIN at this perf_event_paranoid");
    if (engine->machine.open_errno) {
        char text[NOTICE_SIZE];
        hint_on_open_error(&engine->machine, request->program, text);
        return error_fail(error, "%s",
                          engine->machine.has_pmu || engine->machine.open_errno == EBUSY
                              ? text
                              : "perf_event_open is not allowed");
    }
    if (!plan_counts(&engine->plan, EVENT_TASK_CLOCK))
        return error_fail(error, "the kernel's task-clock event does not open: %s",
                          run->events[EVENT_TASK_CLOCK].reason);
    if (engine->machine.only_pinned_compete && engine->plan.hardware_groups > 1 &&
        !engine_make_plan(engine, request->wanted, error))
        return false;
    engine->budget = ops->attach ? descriptor_budget(proc, request->spare) : 0;
    return engine_start(engine, proc, error);
}

static bool choose(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                   struct run *run, struct error *error)
{
    bool automatic = strcmp(request->name, "auto") == 0;
    const struct engine untried = *engine;
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        const struct engine_ops *ops = engines[i];
        if (!automatic && strcmp(request->name, ops->name) != 0)
            continue;
        if (automatic && ops->suits && !ops->suits(engine, request)) {
            debug_log("engine %s: skipped, since it does not suit this run", ops->name);
            continue;
        }
        if (try_engine(engine, ops, request, proc, run, error))
            return true;
        debug_log("engine %s: refused: %s", ops->name, error->message);
        if (automatic && request->per_cpu)
            return error_context(error,
                                 "-C and -g cpu need the bpf engine, which cannot work here");
        *engine = untried;
        text_copy(engine->refusal, sizeof engine->refusal, error->message);
        if (ops->counts_on_cpus)
            text_copy(run->fallback, sizeof run->fallback, error->message);
        if (!automatic)
            return error_context(error, "the %s engine cannot work here", ops->name);
    }
    return error_usage(error, "unknown engine '%s'", request->name);
}

static bool make_first_plan(struct engine *engine, const struct engine_request *request,
                            struct run *run, struct error *error)
{
    bool on_cpus = request->per_cpu || strcmp(request->name, bpf_engine.name) == 0;
    *engine = (struct engine){.machine = *request->machine,
                              .events = request->events,
                              .scope = request->scope,
                              .command = request->command,
                              .opened = clock_read(CLOCK_BOOTTIME)};
    engine->wanted = request->wanted;
    engine->machine.only_pinned_compete = on_cpus;
    engine->machine.one_by_one = engine->machine.starves_threads && !on_cpus;
    engine->countable = event_probe_all(&engine->machine, engine->events, run);
    engine->machine.sampling = request->sampling;
    if (request->sampling)
        engine_reserve_for_sampling(engine);
    return engine_make_plan(engine, request->wanted, error);
}

/* A group of -e that finds too few free counters can still take turns with the other tools, on bpf.
 */
static bool plan_and_choose(struct engine *engine, const struct engine_request *request,
                            struct procfs *proc, struct run *run, struct error *error)
{
    if (make_first_plan(engine, request, run, error))
        return choose(engine, request, proc, run, error);
    struct engine_request on_cpus = *request;
    struct error ignored;
    on_cpus.name = bpf_engine.name;
    if (strcmp(request->name, "auto") != 0 || !make_first_plan(engine, &on_cpus, run, &ignored) ||
        !choose(engine, &on_cpus, proc, run, &ignored))
        return false;
    *error = (struct error){0};
    return true;
}

bool engine_select(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                   struct run *run, struct error *error)
{
    if (!plan_and_choose(engine, request, proc, run, error)) {
        papi_library_stop();
        return false;
    }
    if (!engine->ops->uses_papi)
        papi_library_stop();
    event_probe_describe(&engine->machine, engine->events, engine->countable, run);
    text_copy(run->engine, sizeof run->engine, engine->ops->name);
    run->kernel_level = engine->machine.kernel_level || engine->capacity == 0;
    debug_log("engine %s: chosen, with %zu counters in %zu hardware groups, for up to %zu threads",
              run->engine, engine->plan.slot_count, engine->plan.hardware_groups, engine->capacity);
    return true;
}
