#include "analysis/slowdown.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"

enum { LEAST_OF_EACH = 3, LONG_EPISODE = 5, PAUSE_MAX = 10, WINDOW_BEFORE = 90, WINDOW_AFTER = 30 };

static const double least_ipc_fall = 0.15;
static const double least_share_rise = 0.1;

/*
 * Makes a point from instructions and cycles, or from wait and CPU time. Returns false if the
 * counts are unknown, or the target barely ran.
 */
static bool measure(enum slowdown_kind kind, const struct count *counts, int top, int bottom,
                    struct point *point)
{
    if (!quality_known(counts[top].quality | counts[bottom].quality))
        return false;
    point->quality = counts[top].quality | counts[bottom].quality;
    double above = (double)counts[top].value;
    double below = (double)counts[bottom].value;
    double active = (double)counts[EVENT_TASK_CLOCK].value + (kind == SLOWDOWN_WAIT ? above : 0);
    if (active < ACTIVITY_MIN * point->weight || (kind == SLOWDOWN_IPC && below <= 0))
        return false;
    /* The wait is taken as a share, since a task that is given more work also waits for longer. */
    point->badness = kind == SLOWDOWN_IPC ? -above / below : above / active;
    point->shown = kind == SLOWDOWN_IPC ? above / below : 100 * above / point->weight;
    return true;
}

static int by_badness(const void *a, const void *b)
{
    return COMPARE(((const struct point *)a)->badness, ((const struct point *)b)->badness);
}

/* Labels the points good or bad, at the threshold that explains most variance (Otsu's method). */
static void split(struct slowdown *slowdown)
{
    struct point sorted[SLOWDOWN_INTERVALS_MAX];
    memcpy(sorted, slowdown->points, slowdown->length * sizeof sorted[0]);
    qsort(sorted, slowdown->length, sizeof sorted[0], by_badness);
    double weight = 0;
    double sum = 0;
    for (size_t i = 0; i < slowdown->length; i++) {
        weight += sorted[i].weight;
        sum += sorted[i].weight * sorted[i].badness;
    }
    double low_weight = 0;
    double low_sum = 0;
    double best = 0;
    double threshold = sorted[slowdown->length - 1].badness;
    for (size_t i = 0; i + LEAST_OF_EACH < slowdown->length; i++) {
        low_weight += sorted[i].weight;
        low_sum += sorted[i].weight * sorted[i].badness;
        double apart = (sum - low_sum) / (weight - low_weight) - low_sum / low_weight;
        double explained = low_weight * (weight - low_weight) * apart * apart;
        if (i + 1 >= LEAST_OF_EACH && explained > best) {
            best = explained;
            threshold = sorted[i].badness;
        }
    }
    for (size_t i = 0; i < slowdown->length; i++)
        slowdown->points[i].bad = slowdown->points[i].badness > threshold;
}

/*
 * Moves `onset` and `end` to the episode before `onset`. An episode is a series of bad points. A
 * single good point does not end it, but a long time without running does. Returns false if there
 * is no episode whose start can be seen.
 */
static bool earlier_episode(struct slowdown *slowdown)
{
    const struct point *points = slowdown->points;
    size_t at = slowdown->onset;
    while (at > 0 && !points[at - 1].bad)
        at--;
    if (at-- == 0)
        return false;
    slowdown->end = at;
    while (at > 0 && (points[at - 1].bad || (at > 1 && points[at - 2].bad)) &&
           points[at - 1].age - points[at].age <= PAUSE_MAX)
        at--;
    slowdown->onset = at;
    return at >= LEAST_OF_EACH;
}

/* Finds the latest episode, but skips very short ones if there is a longer one before them. */
static bool find_episode(struct slowdown *slowdown)
{
    size_t longest = 0;
    for (slowdown->onset = slowdown->length; earlier_episode(slowdown);)
        longest = MAX(longest, slowdown->end + 1 - slowdown->onset);
    size_t least = MAX(MIN((longest + 1) / 2, (size_t)LONG_EPISODE), (size_t)2);
    for (slowdown->onset = slowdown->length; earlier_episode(slowdown);) {
        if (slowdown->end + 1 - slowdown->onset < least)
            continue;
        size_t first = slowdown->onset - MIN(slowdown->onset, (size_t)WINDOW_BEFORE);
        slowdown->length = MIN(slowdown->length, slowdown->end + 1 + WINDOW_AFTER) - first;
        slowdown->onset -= first;
        slowdown->end -= first;
        memmove(slowdown->points, slowdown->points + first,
                slowdown->length * sizeof(struct point));
        return true;
    }
    return false;
}

struct means {
    size_t points;
    double weight;
    double badness;
    struct value shown;
};

static struct means means_of(const struct slowdown *slowdown, size_t first, size_t last, bool bad)
{
    struct means means = {0};
    for (const struct point *at = slowdown->points + first; at <= slowdown->points + last; at++) {
        if (at->bad != bad)
            continue;
        means.points++;
        means.weight += at->weight;
        means.badness += (at->badness - means.badness) * at->weight / means.weight;
        means.shown.number += (at->shown - means.shown.number) * at->weight / means.weight;
        means.shown.quality |= at->quality;
    }
    return means;
}

static bool is_significant(struct slowdown *slowdown)
{
    struct means good = means_of(slowdown, 0, slowdown->length - 1, false);
    struct means bad = means_of(slowdown, slowdown->onset, slowdown->end, true);
    slowdown->usual = good.shown;
    slowdown->during = bad.shown;
    if (good.points < LEAST_OF_EACH ||
        means_of(slowdown, 0, slowdown->length - 1, true).points < LEAST_OF_EACH)
        return false;
    if (slowdown->kind == SLOWDOWN_IPC)
        return bad.shown.number <= (1 - least_ipc_fall) * good.shown.number;
    return bad.badness >= good.badness + least_share_rise &&
           bad.shown.number >= good.shown.number + 100 * ACTIVITY_MIN;
}

static void gather_points(struct slowdown *slowdown, const struct target *target,
                          const struct model *model)
{
    bool ipc = slowdown->kind == SLOWDOWN_IPC;
    int top = run_find_event(model->run, ipc ? "instructions" : "wait_time");
    int bottom = ipc ? run_find_event(model->run, "cycles") : EVENT_TASK_CLOCK;
    slowdown->length = 0;
    if (top < 0 || bottom < 0)
        return;
    for (size_t age = MIN(model->ring.length, (size_t)SLOWDOWN_INTERVALS_MAX); age-- > 0;) {
        const struct snapshot *snapshot = ring_at(&model->ring, age);
        struct target_counts sum;
        struct point *point = &slowdown->points[slowdown->length];
        *point = (struct point){.age = age, .weight = (double)MAX(snapshot->duration, 1)};
        target_sum(target, model->run, snapshot, &sum);
        slowdown->length += measure(slowdown->kind, sum.counts, top, bottom, point);
    }
}

void slowdown_find(struct slowdown *slowdown, enum slowdown_kind kind, const struct target *target,
                   const struct model *model)
{
    slowdown->kind = kind;
    gather_points(slowdown, target, model);
    slowdown->enough_data = slowdown->length >= SLOWDOWN_INTERVALS_MIN;
    if (slowdown->enough_data)
        split(slowdown);
    slowdown->found = slowdown->enough_data && find_episode(slowdown) && is_significant(slowdown);
}

bool slowdown_isolate(struct slowdown *slowdown)
{
    size_t onset = slowdown->onset;
    size_t end = slowdown->end;
    size_t kept = 0;
    for (size_t i = 0; i < slowdown->length; i++) {
        if (!slowdown->points[i].bad || (i >= onset && i <= end)) {
            slowdown->points[kept++] = slowdown->points[i];
        } else if (i < onset) {
            slowdown->onset--;
            slowdown->end--;
        }
    }
    bool any = kept < slowdown->length;
    slowdown->length = kept;
    return any;
}
