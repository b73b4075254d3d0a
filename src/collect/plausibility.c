#include "collect/plausibility.h"

/* Per nanosecond on a CPU: 100,000 to 100 billion a second. Real CPUs are far from both. */
static const double rate_min = 1e-4;
static const double rate_max = 100;

/*
 * How much CPU time must add up before a rate is judged. Counting only at user level takes more,
 * since a long system call then rightly counts nothing.
 */
static const double cpu_time_min = 5.0 * MILLISECOND;
static const double cpu_time_min_at_user_level = 100.0 * MILLISECOND;

/* Some PMUs leave out guests. At user level, counters leave out the kernel, and a guest's too. */
static bool may_count_little(struct procfs *proc, const struct run *run, const struct row *row)
{
    struct procfs_stat stat;
    if (row->exited || !procfs_read_stat(proc, row->entity->pid, 0, &stat))
        return !run->kernel_level;
    return stat.runs_guest || (!run->kernel_level && !stat.mostly_at_user_level);
}

static void update_rate(struct event_rate *sums, struct procfs *proc, const struct run *run,
                        const struct rows *processes, size_t event)
{
    for (size_t i = 0; i < processes->length; i++) {
        const struct row *row = rows_at(processes, i);
        double cpu_time = (double)row->counts[EVENT_TASK_CLOCK].value;
        double count = (double)row->counts[event].value;
        if (row->counts[event].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL) ||
            (count < rate_min * cpu_time && may_count_little(proc, run, row)))
            continue;
        sums->cpu_time += cpu_time;
        sums->count += count;
    }
    if (sums->cpu_time < (run->kernel_level ? cpu_time_min : cpu_time_min_at_user_level))
        return;
    double rate = sums->count / sums->cpu_time;
    *sums = (struct event_rate){.implausible = rate < rate_min || rate > rate_max};
}

/* A task that did not run has a true 0, which stays unmarked. */
static void mark(struct count *counts, size_t event, unsigned quality)
{
    struct count *count = &counts[event];
    if (quality_known(count->quality) && (counts[EVENT_TASK_CLOCK].value > 0 || count->value > 0))
        *count = (struct count){quality_known(quality) ? count->value : 0,
                                quality_combine(count->quality, quality)};
}

static void mark_all(struct snapshot *snapshot, size_t event, unsigned quality)
{
    const struct rows *lists[] = {&snapshot->processes, &snapshot->threads, &snapshot->parts,
                                  &snapshot->cpus, &snapshot->interrupts};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->length; i++)
            mark(rows_at(lists[list], i)->counts, event, quality);
    mark(snapshot->total, event, quality);
}

bool plausibility_check(struct plausibility *plausibility, struct procfs *proc,
                        const struct event_set *events, const struct run *run,
                        struct snapshot *snapshot)
{
    static const char *const names[PLAUSIBILITY_EVENTS] = {"cycles", "instructions"};
    bool any = false;
    for (size_t i = 0; i < PLAUSIBILITY_EVENTS; i++) {
        struct event_rate *sums = &plausibility->events[i];
        int event = run_find_event(run, names[i]);
        /* If the event is bound to one with a modifier, such as :k or :G, any rate can be right. */
        if (event < 0 || encoding_has_modifiers(&events->events[event].terms[0].encoding))
            continue;
        update_rate(sums, proc, run, &snapshot->processes, (size_t)event);
        if (sums->implausible)
            mark_all(snapshot, (size_t)event, QUALITY_IMPLAUSIBLE);
        any |= sums->implausible;
    }
    return any;
}

void plausibility_discard_hardware_counts(const struct event_set *events, struct snapshot *snapshot)
{
    for (size_t i = 0; i < events->length; i++)
        for (size_t term = 0; term < events->events[i].term_count; term++)
            if (events->events[i].terms[term].encoding.hardware)
                mark_all(snapshot, i, QUALITY_NOT_ATTACHED);
}
