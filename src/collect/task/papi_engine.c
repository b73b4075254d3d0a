#include "collect/task/papi_engine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <papi.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collect/hints.h"
#include "event/papi_presets.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

enum {
    CPU_COMPONENT = 0,
    SETS_MAX = 512, /* each takes about 130 KB */
    /* PAPI keeps a record of every thread ever attached, in a list, until it is shut down. */
    ATTACHES_MAX = 4096,
};

struct counter {
    int set;
    bool last_read_failed; /* the set lost its place on the PMU since the last good read */
    struct counter *next;  /* in the list of stuck sets */
    long long last[];
};

struct papi {
    int codes[SLOTS_MAX];
    bool multiplexed;
    size_t attaches;
    struct counter *stuck; /* sets that PAPI would not stop yet */
};

/*
 * PAPI pins its sets, and the kernel turns off a pinned set that finds the PMU full. PAPI can then
 * neither read nor stop the set, and hides its descriptor. So this turns on all the counters that
 * the calling thread has opened.
 */
static void reenable_sets(void)
{
    prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
}

static bool destroy(struct counter *counter)
{
    int status = PAPI_stop(counter->set, NULL);
    if (status != PAPI_OK && status != PAPI_ENOTRUN && counter->set != PAPI_NULL)
        return false;
    PAPI_cleanup_eventset(counter->set);
    PAPI_destroy_eventset(&counter->set);
    free(counter);
    return true;
}

static void destroy_stuck(struct papi *papi)
{
    if (papi->stuck)
        reenable_sets();
    for (struct counter **link = &papi->stuck; *link;) {
        struct counter *next = (*link)->next;
        if (destroy(*link))
            *link = next;
        else
            link = &(*link)->next;
    }
}

static void detach(struct engine *engine, struct counter *counter)
{
    struct papi *papi = engine->state;
    if (!destroy(counter)) {
        counter->next = papi->stuck;
        papi->stuck = counter;
    }
    destroy_stuck(papi);
}

/* The order of these steps is fixed. After a failed attach, the rest would count the caller. */
static int build_set(const struct engine *engine, pid_t tid, int *set)
{
    struct papi *papi = engine->state;
    int status = PAPI_create_eventset(set);
    if (status == PAPI_OK)
        status = PAPI_assign_eventset_component(*set, CPU_COMPONENT);
    if (status == PAPI_OK)
        status = PAPI_attach(*set, (unsigned long)tid);
    if (status == PAPI_OK && engine->machine.kernel_level) {
        PAPI_option_t option = {
            .domain = {.eventset = *set, .domain = PAPI_DOM_USER | PAPI_DOM_KERNEL}};
        status = PAPI_set_opt(PAPI_DOMAIN, &option);
    }
    if (status == PAPI_OK && papi->multiplexed)
        status = PAPI_set_multiplex(*set);
    for (size_t i = 0; i < engine->plan.slot_count && status == PAPI_OK; i++)
        status = PAPI_add_event(*set, papi->codes[i]);
    return status == PAPI_OK ? PAPI_start(*set) : status;
}

static struct counter *new_counter(struct engine *engine, pid_t tid, int *status)
{
    struct counter *counter =
        xcalloc(1, sizeof *counter + engine->plan.slot_count * sizeof counter->last[0]);
    counter->set = PAPI_NULL;
    *status = build_set(engine, tid, &counter->set);
    if (*status == PAPI_OK)
        return counter;
    debug_log("papi: cannot attach to tid %d: status %d", tid, *status);
    detach(engine, counter);
    return NULL;
}

static struct counter *attach(struct engine *engine, pid_t tid, unsigned flags)
{
    (void)flags;
    struct papi *papi = engine->state;
    engine->needs_restart = ++papi->attaches >= ATTACHES_MAX;
    int status;
    struct counter *counter = new_counter(engine, tid, &status);
    if (status == PAPI_EPERM)
        errno = EACCES;
    else if (status == PAPI_ECNFLCT || status == PAPI_EISRUN)
        errno = EBUSY;
    else if (!counter)
        errno = EIO;
    return counter;
}

/*
 * A read that fails can report success, and repeat the values of the previous read. But two spans
 * can also be equally long. The difference is that a working set has started over at its reset.
 */
static bool is_stale(const struct counter *counter, size_t clock, long long span)
{
    long long since_reset[SLOTS_MAX];
    return span != 0 && span == counter->last[clock] &&
           (PAPI_read(counter->set, since_reset) != PAPI_OK || since_reset[clock] == span);
}

/*
 * PAPI scales a multiplexed total by a ratio with two decimals, so the difference of two totals
 * drifts, and can be negative. Resetting after each read keeps the error within one span. PAPI
 * hides the running times: an event that never ran reads 0, so 0 cannot be believed.
 */
static void take_multiplexed(const struct engine *engine, struct counter *counter,
                             const long long *values, struct count *slots)
{
    const struct plan *plan = &engine->plan;
    size_t clock = plan->events[EVENT_TASK_CLOCK].terms[0].slot;
    PAPI_reset(counter->set);
    bool stale = is_stale(counter, clock, values[clock]);
    for (size_t i = 0; i < plan->slot_count; i++) {
        slots[i] = (struct count){.value = (uint64_t)values[i]};
        if (stale || values[i] < 0)
            slots[i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
        else if (i < plan->hardware_slots && values[clock] != 0)
            slots[i] = values[i] && values[clock] >= engine->min_cpu_time
                           ? (struct count){(uint64_t)values[i], QUALITY_SCALED}
                           : (struct count){.quality = QUALITY_NOT_SCHEDULED};
        counter->last[i] = values[i];
    }
}

static void take_pinned(const struct plan *plan, struct counter *counter, const long long *values,
                        struct count *slots)
{
    for (size_t i = 0; i < plan->slot_count; i++) {
        slots[i] = (struct count){.value = (uint64_t)(values[i] - counter->last[i])};
        if (counter->last_read_failed || values[i] < counter->last[i])
            slots[i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
        counter->last[i] = values[i];
    }
}

static void read_counter(struct engine *engine, struct counter *counter, struct count *slots)
{
    const struct papi *papi = engine->state;
    long long values[SLOTS_MAX];
    bool failed = PAPI_read(counter->set, values) != PAPI_OK;
    if (failed) {
        for (size_t i = 0; i < engine->plan.slot_count; i++)
            slots[i] = (struct count){.quality = QUALITY_NOT_SCHEDULED};
        reenable_sets();
    } else if (papi->multiplexed) {
        take_multiplexed(engine, counter, values, slots);
    } else {
        take_pinned(&engine->plan, counter, values, slots);
    }
    counter->last_read_failed = failed;
}

/* Corrects two settings, which can be reached only through PAPI's live component info. */
static void patch_component(const struct pmu_support *machine)
{
    union {
        const PAPI_component_info_t *given;
        PAPI_component_info_t *live;
    } component = {PAPI_get_component_info(CPU_COMPONENT)};
    /*
     * Before 7.1.0, PAPI on x86 reads an attached set with rdpmc on the reader's CPU, and reports
     * the wrong values as good (its issue 29). Later ones only lock a page for each event.
     */
    component.live->fast_counter_read = 0;
    /* PAPI allows counting in the kernel only to root, and overlooks capabilities. */
    if (machine->kernel_level)
        component.live->available_domains |= PAPI_DOM_KERNEL;
}

/* An event that PAPI cannot name is passed as a raw code, which has no config1 or config2. */
static bool find_code(const struct encoding *encoding, bool host_only, int *code,
                      struct error *error)
{
    char name[SPEC_SIZE + 32];
    bool raw = encoding_is_raw(encoding) && !encoding->config1 && !encoding->config2;
    if (encoding->for_papi)
        text_copy(name, sizeof name, encoding->native);
    else
        text_format(name, sizeof name, "r%04" PRIx64, encoding->config);
    /* PAPI keeps an event's own levels only if they are spelled in this way. */
    if (encoding->levels)
        text_append(name, sizeof name, ":u=%d:k=%d", encoding->levels == LEVEL_USER,
                    encoding->levels == LEVEL_KERNEL);
    /* PAPI leaves out guests unless it is told otherwise, and it takes mg=0 for mg=1. */
    if (encoding->hardware && !host_only && encoding->vm_modes != VM_HOST)
        text_append(name, sizeof name, encoding->vm_modes == VM_GUEST ? ":mg=1" : ":mg=1:mh=1");
    return ((encoding->for_papi || raw) && PAPI_event_name_to_code(name, code) == PAPI_OK) ||
           error_fail(error, "PAPI cannot count %s. Fix: --engine perf", encoding->native);
}

static bool prepare(struct engine *engine, struct error *error)
{
    struct papi *papi = engine->state;
    if (!papi_library_start(error))
        return false;
    patch_component(&engine->machine);
    papi->multiplexed = engine->plan.hardware_groups > 1;
    if (papi->multiplexed)
        PAPI_multiplex_init();
    for (size_t i = 0; i < engine->plan.slot_count; i++)
        if (!find_code(&engine->plan.slots[i].encoding, engine->machine.host_only, &papi->codes[i],
                       error))
            return false;
    int status;
    struct counter *probe = new_counter(engine, gettid(), &status);
    if (!probe && engine->machine.busy)
        return error_fail(error, "%s", hint_on_busy_pmu);
    if (!probe)
        return error_fail(error, "PAPI cannot attach these events: %s", PAPI_strerror(status));
    detach(engine, probe);
    return true;
}

static void stop(struct engine *engine)
{
    struct papi *papi = engine->state;
    if (papi)
        destroy_stuck(papi);
    while (papi && papi->stuck) {
        struct counter *next = papi->stuck->next;
        free(papi->stuck);
        papi->stuck = next;
    }
    free(papi);
    engine->state = NULL;
    papi_library_stop();
}

/*
 * PAPI scales by an event's share of the PMU since the start, not by its share of the current span.
 * The two agree only once each event has had several turns in the span: after four turns they are
 * within a quarter of each other.
 */
static int64_t find_min_cpu_time(const struct engine *engine)
{
    enum { ROUNDS = 4 };
    const struct core_pmus *cores = &engine->machine.cores;
    char path[PATH_MAX];
    long turn_ms = 4;
    text_format(path, sizeof path, "%s/%s/perf_event_mux_interval_ms", cores->devices,
                cores->kinds[0].name);
    file_read_number(AT_FDCWD, path, &turn_ms);
    return ROUNDS * (int64_t)engine->plan.hardware_slots * turn_ms * MILLISECOND;
}

static bool start(struct engine *engine, struct procfs *proc, struct error *error)
{
    (void)proc;
    if (!engine->machine.has_pmu)
        return error_fail(error, "PAPI needs a PMU to attach to a process, and this machine has "
                                 "none. Fix: --engine perf counts software events");
    if (core_pmus_are_hybrid(&engine->machine.cores))
        return error_fail(error, "PAPI would count on only one of this CPU's kinds of core. "
                                 "Fix: --engine perf");
    engine->state = xcalloc(1, sizeof(struct papi));
    const struct papi *papi = engine->state;
    if (!prepare(engine, error)) {
        stop(engine);
        return false;
    }
    engine->descriptors = engine->plan.slot_count;
    engine->capacity = SETS_MAX;
    engine->pins = !papi->multiplexed;
    engine->min_cpu_time = papi->multiplexed ? find_min_cpu_time(engine) : 0;
    engine->needs_restart = false;
    return true;
}

/*
 * PAPI can work and yet count worse than perf: when it must multiplex, and when its pinned sets
 * leave no room for a command's total. Without a PMU it is tried, so that `start` says why not.
 */
static bool suits(const struct engine *engine, const struct engine_request *request)
{
    /* A later screen of the dashboard can need these, so the first plan does not tell. */
    if (engine->events->group_count > 0 || event_set_has_tracepoint(engine->events))
        return false;
    return !engine->machine.has_pmu ||
           (engine->plan.hardware_groups <= 1 &&
            (!request->command || pmu_support_fits_twice(&engine->machine, &engine->plan)));
}

const struct engine_ops papi_engine = {
    .name = "papi",
    .uses_papi = true,
    .suits = suits,
    .start = start,
    .stop = stop,
    .attach = attach,
    .read = read_counter,
    .detach = detach,
};
