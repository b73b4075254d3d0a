#include "analysis/target_points.h"

#include <stdlib.h>

#include "analysis/statistics.h"
#include "util/alloc.h"

struct point_events {
    int instructions; /* -1 if there is no IPC */
    int cycles;
    struct busy_time_events busy; /* its `wait` is -1 if that is not counted */
};

/* What a target did in one interval. It gives no point where it was barely busy, or unknown. */
struct measurement {
    uint64_t number;
    int64_t start;
    bool has_ipc;
    bool has_lost_time;
    struct value ipc;
    double lost_share;
    struct busy_time busy;
};

/* The loss is taken as a share, since a task that is given more work also waits for longer. */
static struct measurement measure(const struct target *target, const struct model *model,
                                  size_t age, const struct point_events *events)
{
    const struct snapshot *snapshot = ring_at(&model->ring, age);
    double least = ACTIVITY_MIN * (double)MAX(snapshot->duration, 1);
    struct measurement found = {model->ring.newest - age,
                                .start = snapshot->time - snapshot->duration};
    struct target_counts sum;
    target_sum_at(target, model, age, &sum);
    found.has_lost_time = busy_time_of(&found.busy, target, &sum, &events->busy, snapshot) &&
                          found.busy.total >= least;
    found.lost_share = found.has_lost_time ? busy_time_lost_share(&found.busy) : 0;
    found.busy.cpu = (double)sum.counts[EVENT_TASK_CLOCK].value;
    if (events->instructions < 0)
        return found;
    struct count instructions = sum.counts[events->instructions];
    struct count cycles = sum.counts[events->cycles];
    found.ipc = (struct value){(double)instructions.value / (double)MAX(cycles.value, 1U),
                               instructions.quality | cycles.quality};
    found.has_ipc = quality_known(found.ipc.quality) && cycles.value > 0 && found.busy.cpu >= least;
    return found;
}

static struct point_events events_of(const struct model *model, size_t intervals)
{
    const struct run *run = model->run;
    struct point_events events = {run_can_count(run, "cycles") ? run_find_event(run, "instructions")
                                                               : -1,
                                  run_find_event(run, "cycles"), busy_time_events_of(run)};
    events.busy.wait = run_can_count(run, "wait_time") ? events.busy.wait : -1;
    /* Traced and estimated interrupts are not mixed, or the start of tracing would look like a
     * rise. */
    for (size_t age = 0; age < intervals && events.busy.irq >= 0; age++)
        if (ring_at(&model->ring, age)->interrupts.length == 0)
            events.busy.irq = -1;
    return events;
}

struct ranked {
    double badness;
    struct point *point;
};

static int by_badness(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return a->badness != b->badness ? COMPARE(a->badness, b->badness) : COMPARE(a->point, b->point);
}

/* Each search needs some of the points in this order, so they are sorted once for all. */
static void rank(struct point_list *list)
{
    struct ranked sorted[SLOWDOWN_INTERVALS_MAX];
    for (size_t i = 0; i < list->length; i++)
        sorted[i] = (struct ranked){list->points[i].badness, &list->points[i]};
    qsort(sorted, list->length, sizeof sorted[0], by_badness);
    for (size_t i = 0; i < list->length; i++)
        sorted[i].point->rank = (uint16_t)i;
}

static void add_point(struct point_list *list, struct point point, double badness, unsigned quality)
{
    point.badness = badness;
    point.quality = quality;
    list->points[list->length++] = point;
}

struct target_points *target_points_new(const struct target *target, const struct model *model)
{
    const struct ring *ring = &model->ring;
    size_t intervals = MIN(ring->length, (size_t)SLOWDOWN_INTERVALS_MAX);
    struct point_events events = events_of(model, intervals);
    struct target_points *points = xmalloc(sizeof *points);
    points->newest = ring->newest;
    points->ipc.length = points->lost_time.length = points->cpu.length = 0;
    if (intervals == 0)
        return points;
    const struct cached_series *series = history_cache_series(
        ring->cache, target_key(target, SERIES_OF_POINTS, events.busy.irq >= 0),
        sizeof(struct measurement), intervals);
    for (size_t age = intervals; age-- > 0;) {
        struct measurement *at = cached_series_item(series, ring->newest - age);
        if (at->number != ring->newest - age)
            *at = measure(target, model, age, &events);
        double weight = (double)MAX(ring_entry_at(ring, age)->duration, 1);
        struct point point = {age, at->start, weight, .busy.cpu = at->busy.cpu};
        if (at->has_ipc)
            add_point(&points->ipc, point, -at->ipc.number, at->ipc.quality);
        point.busy = at->busy;
        if (at->has_lost_time)
            add_point(&points->lost_time, point, at->lost_share, at->busy.quality);
        if (at->has_lost_time && model->run->per_cpu)
            add_point(&points->cpu, point, -100 * at->busy.cpu / weight, at->busy.quality);
    }
    rank(&points->ipc);
    rank(&points->lost_time);
    rank(&points->cpu);
    return points;
}
