#include "sampler/snapshot_builder.h"

#include <unistd.h>

#include "collect/hints.h"
#include "collect/required_caps.h"
#include "util/capabilities.h"

/* The longest that a snapshot waits for the names of users and for command lines. */
#define NAMES_PATIENCE (100 * MILLISECOND)

/* A list from pgrep may name a process that has just ended, so one that is left is enough. */
static bool check_pids(struct procfs *proc, const struct source_options *options, struct run *run,
                       struct error *error)
{
    const struct scope *scope = options->scope;
    size_t missing = 0;
    for (size_t i = 0; i < scope->pid_count; i++)
        missing += !scope_check_pid(proc, scope->pids[i], error);
    if (missing == 0)
        return true;
    if (missing == scope->pid_count || options->strict)
        return false;
    run_add_notice(run, NOTICE_OTHER, "Left out of -p: %s.", error->message);
    return true;
}

/* Whether the scope can hold a process to which this user may not attach a counter. */
static bool reaches_other_users(const struct source *source, const struct scope *scope)
{
    const struct pmu_support *machine = &source->engine.machine;
    if (scope->command || (scope->uid_count == 1 && scope->uids[0] == geteuid()))
        return false;
    for (size_t i = 0; i < scope->pid_count; i++)
        if (pmu_support_denies(machine, scope->pids[i]))
            return true;
    return scope->pid_count == 0 && pmu_support_denies(machine, 1);
}

static void advise(const struct source *source, const struct source_options *options,
                   struct run *run)
{
    const struct scope *scope = options->scope;
    bool other_users = source->engine.ops != &bpf_engine && reaches_other_users(source, scope);
    struct limits limits = {
        .program = options->program,
        .counters = source->engine.plan.slot_count > 0,
        .engine_refusal = source->engine.refusal,
        .other_users = other_users,
        .hidepid = other_users && procfs_hides_processes(source->proc),
    };
    hint_on_run(&source->engine.machine, &limits, run);
    hint_on_warnings(source->engine.capacity, source->engine.short_of_descriptors, run);
}

static bool start(struct source *source, const struct source_options *options,
                  const struct sampling_detail *detail, int64_t interval, struct run *run,
                  struct error *error)
{
    gethostname(run->host, sizeof run->host - 1);
    run->cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);

    const struct scope *scope = options->scope;
    run->narrow = !scope_is_all_processes(scope);
    struct engine_request request = {
        .name = options->engine,
        .program = options->program,
        .machine = options->machine,
        .events = options->events,
        .wanted = detail->events,
        .wide = scope->command || !(scope->pid_count || scope->name_count || scope->uid_count),
        .per_cpu = options->per_cpu || scope->by_cpu,
        .command = scope->command,
        .spare = options->spare + names_descriptors(source->names),
    };
    source->engine_open = engine_open(&source->engine, &request, source->proc, run, error);
    if (!source->engine_open)
        return false;
    advise(source, options, run);
    if (!check_pids(source->proc, options, run, error))
        return false;

    struct collector_setup setup = {source->proc,   source->names, &source->engine, options->events,
                                    options->scope, *detail,       interval};
    source->collector = source->engine.ops->collector->open(&setup, run, error);
    source->began = source->collector ? source->collector->began : 0;
    source->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    source->reads_cpus = detail->cpus && !run->per_cpu;
    return source->collector &&
           (!source->reads_cpus || cpu_load_read(&source->cpu_load, source->proc, NULL) ||
            error_no_memory(error));
}

bool source_open(struct source *source, const struct source_options *options,
                 const struct sampling_detail *detail, int64_t interval, struct run *run,
                 struct error *error)
{
    *source = (struct source){
        .proc = procfs_open(options->proc_root, error), .events = options->events, .run = run};
    if (!source->proc)
        return false;
    source->names = names_new(options->proc_root);
    if (!source->names)
        return error_no_memory(error);
    bool started = start(source, options, detail, interval, run, error) &&
                   capabilities_keep(required_caps_find(&source->engine, source->proc, run), error);
    if (started)
        names_start(source->names);
    return procfs_check(source->proc, error) && started;
}

void source_close(struct source *source)
{
    if (source->collector)
        source->engine.ops->collector->close(source->collector);
    if (source->engine_open)
        engine_close(&source->engine);
    names_free(source->names);
    cpu_load_free(&source->cpu_load);
    procfs_close(source->proc);
}

int source_fd(const struct source *source)
{
    return source->collector->fd;
}

bool source_is_due(const struct source *source)
{
    return source->collector->due;
}

bool source_is_over(const struct source *source)
{
    return source->collector->over;
}

bool source_follow(struct source *source, struct error *error)
{
    bool sound = source->engine.ops->collector->follow(source->collector, error);
    names_start(source->names);
    return sound;
}

static struct own_cost measure_cost(struct source *source)
{
    struct memory memory = procfs_memory(source->proc, getpid(), &(struct procfs_stat){0}, false);
    int64_t before = source->own_time;
    source->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return (struct own_cost){source->own_time - before, memory.bytes[MEMORY_RSS]};
}

static void note_warnings(struct source *source, int64_t interval, struct snapshot *snapshot)
{
    if (plausibility_check(&source->plausibility, source->proc, source->events, source->run,
                           snapshot))
        snapshot->warnings |= 1U << WARNING_IMPLAUSIBLE;
    if (source->engine.ran_out)
        snapshot->warnings |= 1U << WARNING_OUT_OF_COUNTERS;
    if (interval < source->engine.least_span)
        snapshot->warnings |= 1U << WARNING_SHORT_INTERVAL;
    snapshot->stuck = source->engine.stuck;
}

static bool fill(struct source *source, const struct sampling_detail *detail, int64_t next_duration,
                 struct snapshot *snapshot, struct error *error)
{
    snapshot->time = clock_read(CLOCK_REALTIME);
    if (!source->engine.ops->collector->collect(source->collector, detail, next_duration, snapshot,
                                                error))
        return false;
    snapshot->duration = source->collector->began - source->began;
    source->began = source->collector->began;
    if (source->reads_cpus && !cpu_load_read(&source->cpu_load, source->proc, snapshot))
        return error_no_memory(error);
    if (detail->focus)
        snapshot->focus = procfs_focus(source->proc, detail->focus);
    /* The first snapshot has the most to look up, and may be the only one. */
    int64_t patience = source->published ? MIN(next_duration / 2, NAMES_PATIENCE) : NAMES_PATIENCE;
    source->published = true;
    if (!names_fill_in(source->names, snapshot, patience))
        return error_no_memory(error);
    note_warnings(source, next_duration, snapshot);
    snapshot_seal(snapshot);
    snapshot->cost = measure_cost(source);
    return procfs_check(source->proc, error);
}

struct snapshot *source_collect(struct source *source, const struct sampling_detail *detail,
                                int64_t next_duration, struct error *error)
{
    struct snapshot *snapshot = snapshot_new_with_idle(source->events->length);
    if (snapshot ? fill(source, detail, next_duration, snapshot, error) : error_no_memory(error))
        return snapshot;
    snapshot_release(snapshot);
    return NULL;
}
