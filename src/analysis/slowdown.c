#include "analysis/slowdown.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"
#include "util/alloc.h"

enum { LEAST_OF_EACH = 3, LONG_EPISODE = 5, PAUSE_MAX = 10, WINDOW_BEFORE = 90, WINDOW_AFTER = 30 };

/* Relative to the usual figure. */
static const double least_ipc_fall = 0.15;
static const double least_running_fall = 0.1;
static const double large_running_fall = 0.25;
static const double clear_running_fall = 0.4;

/* A fall of the running share that is not clear must be this many standard deviations. */
static const double least_deviations = 6;
static const double least_deviations_if_large = 4; /* and long */

/* A fall of CPU use must be long and large. It needs fewer, since a new runner must confirm it. */
static const double least_deviations_of_cpu = 2;

/* To be throttled or blocked for this share of the busy time is a slowdown, even if it was always
 * so. */
static const double least_throttled = 0.1;
static const double least_blocked = 0.99;

struct weighted {
    double badness;
    double weight;
};

static void sort_by_badness(const struct slowdown *slowdown, struct weighted *sorted)
{
    const struct point *by_rank[SLOWDOWN_INTERVALS_MAX] = {0};
    for (size_t i = 0; i < slowdown->length; i++)
        by_rank[slowdown->points[i].rank] = &slowdown->points[i];
    for (size_t rank = 0; rank < SLOWDOWN_INTERVALS_MAX; rank++)
        if (by_rank[rank])
            *sorted++ = (struct weighted){by_rank[rank]->badness, by_rank[rank]->weight};
}

/* Labels the points good or bad, at the threshold that explains most variance (Otsu's method). */
static void split(struct slowdown *slowdown)
{
    struct weighted sorted[SLOWDOWN_INTERVALS_MAX] = {0};
    sort_by_badness(slowdown, sorted);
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

/* Whether the target was idle, or not counted at all, for long before a point that is not the
 * first. */
static bool follows_pause(const struct point *point)
{
    const struct point *before = point - 1;
    return before->age - point->age > PAUSE_MAX ||
           (double)(point->start - before->start) >
               (PAUSE_MAX + 1) * fmax(before->weight, point->weight);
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
           !follows_pause(&points[at]))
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

static struct value mean_of(const struct point *first, const struct point *end, bool bad,
                            point_figure *figure, const void *context)
{
    struct value mean = {0};
    double weight = 0;
    for (const struct point *at = first; at < end; at++) {
        if (at->bad != bad)
            continue;
        weight += at->weight;
        mean.number += (figure(at, context) - mean.number) * at->weight / weight;
        mean.quality |= at->quality;
    }
    return weight > 0 ? mean : (struct value){.quality = QUALITY_UNDEFINED};
}

struct change_of_level slowdown_means(const struct slowdown *slowdown, point_figure *figure,
                                      const void *context)
{
    const struct point *points = slowdown->points;
    return (struct change_of_level){
        mean_of(points, points + slowdown->length, false, figure, context),
        mean_of(points + slowdown->onset, points + slowdown->end + 1, true, figure, context)};
}

static double loss_percent(const struct point *point, const void *loss)
{
    return 100 * point->busy.lost[*(const enum loss *)loss] / point->busy.total;
}

struct change_of_level slowdown_loss(const struct slowdown *slowdown, enum loss loss)
{
    return slowdown_means(slowdown, loss_percent, &loss);
}

static double wait_percent(const struct point *point, const void *context)
{
    (void)context;
    return 100 * point->busy.wait / point->weight;
}

struct change_of_level slowdown_wait(const struct slowdown *slowdown)
{
    return slowdown_means(slowdown, wait_percent, NULL);
}

static double running_percent(const struct point *point, const void *context)
{
    (void)context;
    return 100 * fmax(1 - busy_time_lost_share(&point->busy), 0);
}

struct change_of_level slowdown_running(const struct slowdown *slowdown)
{
    return slowdown_means(slowdown, running_percent, NULL);
}

static double cpu_percent(const struct point *point, const void *context)
{
    (void)context;
    return 100 * point->busy.cpu / point->weight;
}

struct change_of_level slowdown_cpu(const struct slowdown *slowdown)
{
    return slowdown_means(slowdown, cpu_percent, NULL);
}

double slowdown_figure(enum slowdown_kind kind, const struct point *point)
{
    if (kind == SLOWDOWN_IPC)
        return -point->badness;
    return (kind == SLOWDOWN_TIME ? running_percent : cpu_percent)(point, NULL);
}

static double judged_figure(const struct point *point, const void *slowdown)
{
    return slowdown_figure(((const struct slowdown *)slowdown)->kind, point);
}

double slowdown_lost_time(const struct slowdown *slowdown)
{
    double usual = slowdown->without_onset ? 100 : slowdown->judged.usual.number;
    double lost = 0;
    for (size_t i = slowdown->onset; i <= slowdown->end; i++) {
        const struct point *point = &slowdown->points[i];
        double fall = fmax(usual - judged_figure(point, slowdown), 0);
        lost += slowdown->kind == SLOWDOWN_IPC    ? fall / usual * point->busy.cpu
                : slowdown->kind == SLOWDOWN_TIME ? fall / 100 * point->busy.total
                                                  : fall / 100 * point->weight;
    }
    return lost;
}

static double squared_deviation(const struct point *point, const void *context)
{
    const struct slowdown *slowdown = context;
    return pow(judged_figure(point, slowdown) - slowdown->judged.usual.number, 2);
}

static double busy_cpus(const struct point *point, const void *context)
{
    (void)context;
    return point->busy.total / point->weight;
}

static bool is_long(const struct slowdown *episode)
{
    return episode->end + 1 - episode->onset >= LONG_EPISODE;
}

static bool is_significant(struct slowdown *slowdown)
{
    size_t bad = 0;
    for (size_t i = 0; i < slowdown->length; i++)
        bad += slowdown->points[i].bad;
    if (bad < LEAST_OF_EACH || slowdown->length - bad < LEAST_OF_EACH)
        return false;
    slowdown->judged = slowdown_means(slowdown, judged_figure, slowdown);
    double fall = -rise_of(slowdown->judged);
    double usual = slowdown->judged.usual.number;
    if (fall <= 0)
        return false;
    if (slowdown->kind == SLOWDOWN_IPC)
        return fall >= least_ipc_fall * usual;
    double deviation = sqrt(slowdown_means(slowdown, squared_deviation, slowdown).usual.number);
    /* A few good points can lie close together by chance. */
    deviation *= 1 + pow(least_deviations / (double)(slowdown->length - bad), 2);
    bool large = is_long(slowdown) && fall >= large_running_fall * usual;
    if (slowdown->kind == SLOWDOWN_CPU)
        return large && fall >= least_deviations_of_cpu * deviation;
    double deviations = large ? least_deviations_if_large : least_deviations;
    double lost_cpus = fall / usual * slowdown_means(slowdown, busy_cpus, NULL).during.number;
    return lost_cpus >= ACTIVITY_MIN &&
           fall >= fmin(fmax(least_running_fall * usual, deviations * deviation),
                        clear_running_fall * usual);
}

/* Leaves out the points that are newer than the ring's newest snapshot. */
static void copy_points(struct slowdown *slowdown, const struct target_points *all,
                        const struct ring *ring)
{
    const struct point_list *list = slowdown_points_of(slowdown->kind, all);
    size_t newer = (size_t)(all->newest - ring->newest);
    slowdown->length = 0;
    for (size_t i = 0; i < list->length && list->points[i].age >= newer; i++) {
        struct point *point = &slowdown->points[slowdown->length++];
        *point = list->points[i];
        point->age -= newer;
    }
}

/* Copies only the points that are in use. */
static void copy_slowdown(struct slowdown *to, const struct slowdown *from)
{
    memcpy(to, from, offsetof(struct slowdown, points) + from->length * sizeof from->points[0]);
}

/*
 * Looks for an episode among the points of `rest`, and puts it in `episode`. If there is one,
 * `rest` then has only its good points.
 */
static bool take_episode(struct slowdown *rest, struct slowdown *episode)
{
    if (rest->length < SLOWDOWN_INTERVALS_MIN)
        return false;
    split(rest);
    copy_slowdown(episode, rest);
    if (!find_episode(episode) || !is_significant(episode))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < rest->length; i++)
        if (!rest->points[i].bad)
            rest->points[kept++] = rest->points[i];
    rest->length = kept;
    return true;
}

void slowdown_keep_last(struct slowdown *slowdown, size_t count)
{
    struct point *points = slowdown->points;
    count = MIN(count, slowdown->length);
    memmove(points, points + slowdown->length - count, count * sizeof *points);
    for (size_t i = 0; i < count; i++)
        points[i].bad = true;
    slowdown->length = count;
    slowdown->onset = 0;
    slowdown->end = count - 1;
    slowdown->judged = slowdown_means(slowdown, judged_figure, slowdown);
}

static bool is_held_up(const struct point *point)
{
    return point->busy.lost[LOSS_QUOTA] >= least_throttled * point->busy.total ||
           point->busy.lost[LOSS_IO] >= least_blocked * point->busy.total;
}

/* Keeps only the latest series of throttled or blocked points, if there is one. */
static bool find_steady_loss(struct slowdown *slowdown)
{
    const struct point *points = slowdown->points;
    size_t end = slowdown->length;
    while (end > 1 && !(is_held_up(&points[end - 1]) && is_held_up(&points[end - 2])))
        end--;
    if (end < 2)
        return false;
    size_t first = end - 1;
    while (first > 0 && is_held_up(&points[first - 1]) && !follows_pause(&points[first]))
        first--;
    slowdown->length = end;
    slowdown_keep_last(slowdown, end - first);
    return true;
}

/* A deep slowdown would hide a later and milder one, so the good points are searched again. */
void slowdown_find(struct slowdown *slowdown, enum slowdown_kind kind,
                   const struct target_points *points, const struct ring *ring)
{
    slowdown->kind = kind;
    copy_points(slowdown, points, ring);
    slowdown->enough_data = slowdown->length >= SLOWDOWN_INTERVALS_MIN;
    slowdown->found = slowdown->without_onset = false;
    struct slowdown *rest = xreallocarray(NULL, 2, sizeof *rest);
    struct slowdown *episode = rest + 1;
    copy_slowdown(rest, slowdown);
    while (take_episode(rest, episode) &&
           (!slowdown->found ||
            (is_long(episode) && episode->points[episode->onset].age + LEAST_OF_EACH <
                                     slowdown->points[slowdown->end].age))) {
        copy_slowdown(slowdown, episode);
        slowdown->found = true;
    }
    free(rest);
    if (!slowdown->found && kind == SLOWDOWN_TIME)
        slowdown->found = slowdown->without_onset = find_steady_loss(slowdown);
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
