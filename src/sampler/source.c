#include "sampler/source.h"

#include <unistd.h>

#include "counter/advice.h"
#include "counter/needs.h"
#include "util/privilege.h"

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
    run_add_notice(run, "Left out of -p: %s.", error->message);
    return true;
}

/* Whether the scope can hold a process to which this user may not attach a counter. */
static bool reaches_other_users(const struct source *source, const struct scope *scope)
{
    const struct machine *machine = &source->engine.machine;
    if (scope->command || (scope->by_user && scope->uid == geteuid()))
        return false;
    for (size_t i = 0; i < scope->pid_count; i++)
        if (machine_denies(machine, scope->pids[i]))
            return true;
    return scope->pid_count == 0 && machine_denies(machine, 1);
}

static void advise(const struct source *source, const struct source_options *options,
                   struct run *run)
{
    const struct scope *scope = options->scope;
    bool other_users = source->engine.ops != &bpf_engine && reaches_other_users(source, scope);
    struct limits limits = {
        .program = options->program,
        .counters = source->engine.plan.slot_count > 0,
        .other_users = other_users,
        .hidepid = other_users && procfs_hides_processes(source->proc),
    };
    advice_on_run(&source->engine.machine, &limits, run);
}

static bool start(struct source *source, const struct source_options *options,
                  const struct detail *detail, int64_t interval, struct run *run,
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
        .wide = scope->command || !(scope->pid_count || scope->name_count || scope->by_user),
        .per_cpu = options->per_cpu || scope->by_cpu,
        .launches = scope->command,
        .spare = options->spare,
    };
    source->engine_open = engine_open(&source->engine, &request, source->proc, run, error);
    if (!source->engine_open)
        return false;
    advise(source, options, run);
    if (!check_pids(source->proc, options, run, error))
        return false;

    struct collector_setup setup = {source->proc,   &source->engine, options->events,
                                    options->scope, *detail,         interval};
    source->collector = source->engine.ops->collector->open(&setup, run, error);
    source->began = source->collector ? source->collector->began : 0;
    source->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    source->reads_cpus = detail->cpus && !run->per_cpu;
    return source->collector &&
           (!source->reads_cpus || cpu_load_read(&source->cpu_load, source->proc, NULL) ||
            error_no_memory(error));
}

bool source_open(struct source *source, const struct source_options *options,
                 const struct detail *detail, int64_t interval, struct run *run,
                 struct error *error)
{
    *source = (struct source){.proc = procfs_open(options->proc_root, error),
                              .events = options->events->length};
    if (!source->proc)
        return false;
    bool started = start(source, options, detail, interval, run, error) &&
                   privilege_keep(needs_find(&source->engine, source->proc, run), error);
    return procfs_check(source->proc, error) && started;
}

void source_close(struct source *source)
{
    if (source->collector)
        source->engine.ops->collector->close(source->collector);
    if (source->engine_open)
        engine_close(&source->engine);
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
    return source->engine.ops->collector->follow(source->collector, error);
}

static struct cost measure_cost(struct source *source)
{
    struct memory memory = procfs_memory(source->proc, getpid(), &(struct procfs_stat){0}, false);
    int64_t before = source->own_time;
    source->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return (struct cost){source->own_time - before, memory.bytes[MEMORY_RSS]};
}

static bool fill(struct source *source, const struct detail *detail, int64_t next_duration,
                 struct sample *sample, struct error *error)
{
    sample->time = clock_read(CLOCK_REALTIME);
    if (!source->engine.ops->collector->collect(source->collector, detail, next_duration, sample,
                                                error))
        return false;
    sample->duration = source->collector->began - source->began;
    source->began = source->collector->began;
    if (source->reads_cpus && !cpu_load_read(&source->cpu_load, source->proc, sample))
        return error_no_memory(error);
    if (detail->focus)
        sample->focus = procfs_focus(source->proc, detail->focus);
    sample->stuck = source->engine.stuck;
    sample_seal(sample);
    sample->cost = measure_cost(source);
    return procfs_check(source->proc, error);
}

struct sample *source_collect(struct source *source, const struct detail *detail,
                              int64_t next_duration, struct error *error)
{
    struct sample *sample = sample_new_with_idle(source->events);
    if (sample ? fill(source, detail, next_duration, sample, error) : error_no_memory(error))
        return sample;
    sample_release(sample);
    return NULL;
}
