#include "analysis/target_points.h"

#include "analysis/statistics.h"
#include "util/alloc.h"

/* These two add no point if the counts are unknown, or the target was barely busy. */
static void add_ipc(struct point_list *list, struct point point, const struct count *counts,
                    int instructions, int cycles)
{
    point.quality = counts[instructions].quality | counts[cycles].quality;
    point.busy.cpu = (double)counts[EVENT_TASK_CLOCK].value;
    point.badness = -(double)counts[instructions].value / (double)MAX(counts[cycles].value, 1U);
    if (quality_known(point.quality) && counts[cycles].value > 0 &&
        (double)counts[EVENT_TASK_CLOCK].value >= ACTIVITY_MIN * point.weight)
        list->points[list->length++] = point;
}

/* The loss is taken as a share, since a task that is given more work also waits for longer. */
static void add_lost_time(struct point_list *list, struct point point, const struct target *target,
                          const struct target_counts *sum, const struct busy_time_events *events,
                          const struct snapshot *snapshot)
{
    if (!busy_time_of(&point.busy, target, sum, events, snapshot) ||
        point.busy.total < ACTIVITY_MIN * point.weight)
        return;
    point.quality = point.busy.quality;
    point.badness = busy_time_lost_share(&point.busy);
    list->points[list->length++] = point;
}

struct target_points *target_points_new(const struct target *target, const struct model *model)
{
    const struct run *run = model->run;
    int instructions = run_find_event(run, "instructions");
    int cycles = run_find_event(run, "cycles");
    bool has_ipc = instructions >= 0 && run_can_count(run, "cycles");
    bool has_wait = run_can_count(run, "wait_time");
    struct busy_time_events events = busy_time_events_of(run);
    size_t intervals = MIN(model->ring.length, (size_t)SLOWDOWN_INTERVALS_MAX);
    /* Traced and estimated interrupts are not mixed, or the start of tracing would look like a
     * rise. */
    for (size_t age = 0; age < intervals; age++)
        events.irq = ring_at(&model->ring, age)->interrupts.length > 0 ? events.irq : -1;

    struct target_points *points = xmalloc(sizeof *points);
    points->newest = model->ring.newest;
    points->ipc.length = points->lost_time.length = 0;
    for (size_t age = intervals; age-- > 0;) {
        const struct snapshot *snapshot = ring_at(&model->ring, age);
        struct point point = {.age = age, .weight = (double)MAX(snapshot->duration, 1)};
        struct target_counts sum;
        target_sum_at(target, model, age, &sum);
        if (has_ipc)
            add_ipc(&points->ipc, point, sum.counts, instructions, cycles);
        if (has_wait)
            add_lost_time(&points->lost_time, point, target, &sum, &events, snapshot);
    }
    return points;
}
