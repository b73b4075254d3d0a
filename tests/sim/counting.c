#include "counting.h"

#include <stdlib.h>

#include "schedule.h"

/* A new group sees no rotation and no move to another kind of core for this many nanoseconds. */
static const double first_tick = 1e6;

/* Each fixed load takes longer than this, and all that its process does before it takes less. */
static const double load_start = 2e6;

static const double guest_share_of_vcpu = 0.95;

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* The shares of a task's time that it spends on a kind of core. It starts on the first it may. */
static struct turns turns_on_kind(const struct task *task, size_t kind)
{
    double before = 0;
    double all = 0;
    for (size_t i = 0; i < machine()->kind_count; i++) {
        double share = task->kinds >> i & 1 ? machine()->kinds[i].time_share : 0;
        before += i < kind ? share : 0;
        all += share;
    }
    double own = machine()->kinds[kind].time_share;
    if (!(task->kinds >> kind & 1))
        return (struct turns){0, 0};
    return all == 0 ? (struct turns){1, 1} : (struct turns){own > 0 && before == 0, own / all};
}

static double share_not_excluded(const struct perf_event_attr *attr, const struct task *task)
{
    double kernel = machine()->characters[task->character].kernel_share;
    double guest = task->is_vcpu ? guest_share_of_vcpu : 0;
    return ((attr->exclude_user ? 0 : 1 - kernel) + (attr->exclude_kernel ? 0 : kernel)) *
           ((attr->exclude_host ? 0 : 1 - guest) + (attr->exclude_guest ? 0 : guest));
}

/*
 * How much a task did in a time, in the unit of its character's counts. The progress of a fixed
 * load cannot be seen, so all of it is counted at the first read by which it has surely started.
 */
static double work_in(struct counted *counted, double time)
{
    if (!machine()->characters[counted->task.character].is_fixed_load)
        return time;
    bool was_counted = counted->load_time >= load_start;
    counted->load_time += time;
    return !was_counted && counted->load_time >= load_start;
}

static void count_task(struct group *group, struct counted *counted, double time)
{
    const struct task *task = &counted->task;
    bool on_cpu = group->claim->reach == REACH_CPU;
    struct turns on_kind = on_cpu ? (struct turns){1, 1} : turns_on_kind(task, group->claim->kind);
    struct turns on_pmu = schedule_turns(group->claim, on_cpu ? NULL : task);
    double early =
        group->time_enabled < first_tick ? smaller(time, first_tick - group->time_enabled) : 0;
    double early_on_kind = early * on_kind.at_first;
    double late_on_kind = (time - early) * on_kind.in_the_long_run;
    /* The error state stops both times. A read shows it only for the original of the group. */
    if (group->claim->demand.pinned && on_pmu.at_first == 0 && early_on_kind + late_on_kind > 0) {
        group->in_error |= counted == &group->target;
        group->claim->active = !group->in_error;
        return;
    }
    double running = early_on_kind * on_pmu.at_first + late_on_kind * on_pmu.in_the_long_run;
    double work = work_in(counted, time) * (running / time);
    group->time_enabled += time;
    group->time_running += running;
    for (struct member *member = group->members; member < group->members + group->length; member++)
        if (member->hardware.code)
            member->value += work * member->hardware.code->counts[task->character] *
                             share_not_excluded(&member->attr, task);
}

static struct counted find_descendant(const struct group *group, pid_t pid)
{
    struct counted found = {0};
    for (size_t i = 0; i < group->descendant_count; i++)
        if (group->descendants[i].task.process == pid)
            return group->descendants[i];
    task_find(&found.task, pid);
    return found;
}

/* Returns the time that is left, which includes that of the descendants that have gone. */
static double count_descendants(struct group *group, double time)
{
    pid_t pids[DESCENDANTS_MAX] = {group->target.task.process};
    size_t length = 1;
    for (size_t i = 0; i < length; i++)
        length = task_add_children(pids[i], pids, length, DESCENDANTS_MAX);
    struct counted *found = calloc(length, sizeof *found);
    if (!found)
        abort();
    for (size_t i = 1; i < length; i++) {
        struct counted *child = &found[i - 1];
        clockid_t clock;
        *child = find_descendant(group, pids[i]);
        if (!claim_covers(group->claim, &child->task) || clock_getcpuclockid(pids[i], &clock) != 0)
            continue;
        double own = smaller((double)(clock_now(clock) - child->cpu_time), time);
        if (own <= 0)
            continue;
        task_refresh(&child->task);
        count_task(group, child, own);
        child->cpu_time += (int64_t)own;
        time -= own;
    }
    free(group->descendants);
    group->descendants = found;
    group->descendant_count = length - 1;
    return time;
}

void counting_advance(struct group *group, uint64_t real_time, const uint64_t *real_values)
{
    if (real_time <= group->real_time)
        return;
    double time = (double)(real_time - group->real_time);
    double was_running = group->time_running;
    group->real_time = real_time;
    if (group->claim->active) {
        bool inherits = group->claim->reach == REACH_DESCENDANTS;
        double own = inherits ? count_descendants(group, time) : time;
        if (group->tid >= 0)
            task_refresh(&group->target.task);
        if (own > 0)
            count_task(group, &group->target, own);
    }
    /* A software event in a hardware group counts only while the group is on the PMU. */
    double share = (group->time_running - was_running) / time;
    for (size_t i = 0; i < group->length; i++) {
        struct member *member = &group->members[i];
        member->value += (double)(real_values[i] - member->real_value) * share;
        member->real_value = real_values[i];
    }
}
