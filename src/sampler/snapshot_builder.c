#include "sampler/snapshot_builder.h"

#include <sys/resource.h>
#include <unistd.h>

#include "collect/engine_select.h"
#include "collect/hints.h"
#include "collect/profile/sampled_event.h"
#include "collect/required_caps.h"
#include "collect/virtual_pmu.h"
#include "util/capabilities.h"
#include "util/debug_log.h"
#include "util/text.h"

#define COLLECTOR_ADDRESS(name) &(name),
static const struct collector_ops *const all_collectors[] = {COLLECTORS(COLLECTOR_ADDRESS)};

/* The longest that a snapshot waits for the names of users and for command lines. */
#define NAMES_TIMEOUT (100 * MILLISECOND)

/* A list from pgrep may name a process that has just ended, so one living process is enough. */
static bool check_pids(struct procfs *proc, const struct snapshot_builder_options *options,
                       struct run *run, struct error *error)
{
    const struct scope *scope = options->scope;
    size_t missing = 0;
    for (size_t i = 0; i < scope->pid_count; i++)
        missing += !scope_check_pid(proc, scope->pids[i], error);
    if (missing == 0)
        return true;
    if (missing == scope->pid_count || options->strict)
        return false;
    struct notice notice = {0};
    text_format(notice.text, sizeof notice.text, "Left out of -p: %s.", error->message);
    run_add_notice(run, notice);
    return true;
}

/* Whether the scope can hold a process to which this user may not attach a counter. */
static bool reaches_other_users(const struct snapshot_builder *builder, const struct scope *scope)
{
    const struct pmu_support *machine = &builder->engine.machine;
    if (scope->command || (scope->uid_count == 1 && scope->uids[0] == geteuid()))
        return false;
    for (size_t i = 0; i < scope->pid_count; i++)
        if (pmu_support_denies(machine, scope->pids[i]))
            return true;
    return scope->pid_count == 0 && pmu_support_denies(machine, 1);
}

static void add_hints(const struct snapshot_builder *builder,
                      const struct snapshot_builder_options *options, struct run *run)
{
    const struct scope *scope = options->scope;
    bool other_users = !builder->engine.ops->counts_on_cpus && reaches_other_users(builder, scope);
    struct run_limits limits = {
        .program = options->program,
        .counters = builder->engine.plan.slot_count > 0,
        .engine_refusal = builder->engine.refusal,
        .other_users = other_users,
        .hidepid = other_users && procfs_hides_processes(builder->proc),
    };
    hint_on_run(&builder->engine.machine, &limits, run);
    if (builder->engine.plan.hardware_slots > 0)
        hint_on_read_cost(virtual_pmu_read_cost(&builder->engine.machine), run);
    hint_on_warnings(builder->engine.capacity, builder->engine.short_of_descriptors, run);
}

static bool open_collectors(struct snapshot_builder *builder, const struct collector_setup *setup,
                            struct run *run, struct error *error)
{
    unsigned provided = 0;
    for (size_t i = 0; i < COUNT_OF(all_collectors); i++) {
        const struct collector_ops *ops = all_collectors[i];
        if (!ops->open || ops->provides & provided || (ops->is_wanted && !ops->is_wanted(setup)))
            continue;
        struct collector *collector = ops->open(setup, run, error);
        debug_log("collector %s: %s", ops->name, collector ? "opened" : error->message);
        if (!collector)
            return false;
        collector->ops = ops;
        builder->collectors[builder->collector_count++] = collector;
        provided |= ops->provides;
    }
    builder->interval_start = builder->collectors[0]->interval_start;
    builder->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return true;
}

/* Raises the soft limit for the descriptors of a profile, and returns their number. */
static size_t reserve_for_profile(const struct sampling_detail *detail)
{
    enum { SHARE = 4, MOST = 8192 };
    struct rlimit limit;
    if (!(detail->profile.frequency || detail->may_profile) ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    rlim_t reserved = MIN(limit.rlim_max / SHARE, (rlim_t)MOST);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, SHARE * reserved));
    setrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)reserved;
}

static bool start(struct snapshot_builder *builder, const struct snapshot_builder_options *options,
                  const struct sampling_detail *detail, int64_t interval, struct run *run,
                  struct error *error)
{
    builder->suspended = suspend_read();
    gethostname(run->host, sizeof run->host - 1);
    run->cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);

    const struct scope *scope = options->scope;
    run->partial_scope = !scope_is_all_processes(scope);
    size_t for_profile = reserve_for_profile(detail);
    builder->sampling.encoding = sampled_event_counter(options->events, &detail->profile);
    struct engine_request request = {
        .name = options->engine,
        .program = options->program,
        .machine = options->machine,
        .events = options->events,
        .scope = scope,
        .wanted = detail->events,
        .sampling = &builder->sampling,
        .wide = scope->command || !(scope->pid_count || scope->name_count || scope->uid_count),
        .per_cpu = options->per_cpu || scope->by_cpu,
        .command = scope->command,
        .spare = options->spare + name_lookup_descriptors(builder->names) + for_profile,
    };
    builder->engine_started = engine_select(&builder->engine, &request, builder->proc, run, error);
    if (!builder->engine_started)
        return false;
    add_hints(builder, options, run);
    if (!check_pids(builder->proc, options, run, error))
        return false;

    struct collector_setup setup = {builder->proc,   builder->names,   &builder->engine,
                                    options->events, options->scope,   *detail,
                                    interval,        options->program, for_profile};
    return open_collectors(builder, &setup, run, error);
}

static bool drop_capabilities(struct snapshot_builder *builder, struct error *error)
{
    uint64_t kept = required_caps_find(&builder->engine, builder->proc, builder->run) |
                    name_lookup_capabilities(builder->names);
    name_lookup_restrict(builder->names, kept);
    return capabilities_keep(kept, error);
}

bool snapshot_builder_open(struct snapshot_builder *builder,
                           const struct snapshot_builder_options *options,
                           const struct sampling_detail *detail, int64_t interval, struct run *run,
                           struct error *error)
{
    *builder = (struct snapshot_builder){
        .proc = procfs_open(options->proc_root, error), .events = options->events, .run = run};
    if (!builder->proc)
        return false;
    builder->names = name_lookup_new(options->proc_root, options->program_rules);
    bool started =
        start(builder, options, detail, interval, run, error) && drop_capabilities(builder, error);
    if (started)
        name_lookup_start(builder->names);
    return procfs_check(builder->proc, error) && started;
}

void snapshot_builder_close(struct snapshot_builder *builder)
{
    while (builder->collector_count > 0) {
        struct collector *collector = builder->collectors[--builder->collector_count];
        collector->ops->close(collector);
    }
    if (builder->engine_started)
        engine_stop(&builder->engine);
    name_lookup_free(builder->names);
    procfs_close(builder->proc);
}

bool snapshot_builder_handle_events(struct snapshot_builder *builder, struct collector *collector,
                                    struct error *error)
{
    bool handled = collector->ops->handle_events(collector, error);
    if (collector->ops->provides & PROVIDES_PROCESSES)
        builder->wants_tick = collector->wants_tick;
    name_lookup_start(builder->names);
    return handled;
}

static struct own_cost measure_cost(struct snapshot_builder *builder)
{
    struct memory memory = procfs_memory(builder->proc, getpid(), &(struct procfs_stat){0}, false);
    int64_t before = builder->own_time;
    builder->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return (struct own_cost){builder->own_time - before, memory.bytes[MEMORY_RSS]};
}

static void note_warnings(struct snapshot_builder *builder, int64_t interval,
                          struct snapshot *snapshot)
{
    if (plausibility_check(&builder->plausibility, builder->proc, builder->events, builder->run,
                           snapshot))
        snapshot->warnings |= 1U << WARNING_IMPLAUSIBLE;
    if (builder->engine.ran_out)
        snapshot->warnings |= 1U << WARNING_OUT_OF_COUNTERS;
    if (interval < builder->engine.min_cpu_time)
        snapshot->warnings |= 1U << WARNING_SHORT_INTERVAL;
    snapshot->event_switch_failed = builder->engine.switch_failed;
}

/* A suspend while the counters are being read may show in this interval or the next: both go. */
static void discard_if_suspended(struct snapshot_builder *builder,
                                 struct suspended_time before_read, struct snapshot *snapshot)
{
    if (suspend_happened_since(builder->suspended)) {
        debug_log("sampler: the machine was suspended, so the hardware counts are unknown");
        plausibility_discard_hardware_counts(builder->events, snapshot);
    }
    builder->suspended = before_read;
}

/* The engine makes room at this tick, before the profiler opens its events. */
static void follow_profile_request(struct snapshot_builder *builder,
                                   const struct profile_request *request)
{
    struct encoding encoding = sampled_event_counter(builder->events, request);
    struct encoding *earlier = &builder->sampling.encoding;
    if (encoding.hardware == earlier->hardware && encoding_equal(&encoding, earlier))
        return;
    *earlier = encoding;
    engine_reserve_for_sampling(&builder->engine);
}

static bool fill(struct snapshot_builder *builder, const struct sampling_detail *detail,
                 int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    struct suspended_time before_read = suspend_read();
    snapshot->time = clock_read(CLOCK_REALTIME);
    snapshot->engine = builder->engine.ops->name;
    follow_profile_request(builder, &detail->profile);
    for (size_t i = 0; i < builder->collector_count; i++) {
        struct collector *collector = builder->collectors[i];
        collector->is_last = builder->is_last || builder->run_ended;
        if (!collector->ops->collect(collector, detail, next_duration, snapshot, error))
            return false;
        if (collector->ops->provides & PROVIDES_PROCESSES) {
            snapshot->duration = collector->interval_start - builder->interval_start;
            builder->interval_start = collector->interval_start;
            builder->run_ended = collector->run_ended;
        }
    }
    discard_if_suspended(builder, before_read, snapshot);
    if (detail->focus)
        snapshot->focus = procfs_focus(builder->proc, detail->focus);
    /* The first snapshot has the most to look up, and may be the only one. */
    int64_t timeout = builder->has_built ? MIN(next_duration / 2, NAMES_TIMEOUT) : NAMES_TIMEOUT;
    builder->has_built = true;
    name_lookup_follow_titles(builder->names, snapshot, detail->titles);
    name_lookup_fill_in(builder->names, snapshot, timeout);
    note_warnings(builder, next_duration, snapshot);
    snapshot_seal(snapshot);
    snapshot->cost = measure_cost(builder);
    for (size_t i = 0; i < builder->collector_count; i++)
        if (builder->collectors[i]->ops->finish)
            builder->collectors[i]->ops->finish(builder->collectors[i], snapshot);
    return procfs_check(builder->proc, error);
}

struct snapshot *snapshot_builder_collect(struct snapshot_builder *builder,
                                          const struct sampling_detail *detail,
                                          int64_t next_duration, struct error *error)
{
    struct snapshot *snapshot = snapshot_new_with_idle(builder->events->length);
    if (fill(builder, detail, next_duration, snapshot, error))
        return snapshot;
    snapshot_release(snapshot);
    return NULL;
}
