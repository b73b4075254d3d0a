#include "analysis/suspects.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/correlation.h"
#include "analysis/statistics.h"
#include "model/target_quota.h"
#include "util/alloc.h"

enum { RECENT_POINTS = 10 };

/* A cause must have risen by this share of the points by which the running share fell. */
static const double least_of_fall = 0.5;

/* A measured suspect must have risen by this share of the first one's rise. */
static const double least_of_first = 0.2;

/* To confirm a fall of CPU use, new runners must have taken this many more points of the busy time.
 */
static const double least_share_of_new = 10;

static const struct change_of_level unknown_change = {{.quality = QUALITY_UNDEFINED},
                                                      {.quality = QUALITY_UNDEFINED}};

const char *cause_name(enum cause_kind kind)
{
    static const char *const names[] = {
        [CAUSE_UNKNOWN] = "unknown", [CAUSE_NEIGHBOUR] = "neighbour",   [CAUSE_QUOTA] = "quota",
        [CAUSE_IO] = "io",           [CAUSE_INTERRUPTS] = "interrupts", [CAUSE_STEAL] = "steal",
        [CAUSE_CACHE] = "cache"};
    return names[kind];
}

/* The CPU use of a suspect in each point, and what its correlation is computed from. */
struct cpu_use {
    const struct slowdown *slowdown;
    double percent[SLOWDOWN_INTERVALS_MAX];
};

static double cpu_percent(const struct point *point, const void *context)
{
    const struct cpu_use *use = context;
    return use->percent[point - use->slowdown->points];
}

static double correlation_of(const struct cpu_use *use)
{
    const struct slowdown *slowdown = use->slowdown;
    struct paired_sums sums = {0};
    for (size_t i = 0; i < slowdown->length; i++) {
        const struct point *point = &slowdown->points[i];
        sums.weight += point->weight;
        sums.x += point->weight * use->percent[i];
        sums.y += point->weight * point->badness;
        sums.xx += point->weight * use->percent[i] * use->percent[i];
        sums.yy += point->weight * point->badness * point->badness;
        sums.xy += point->weight * use->percent[i] * point->badness;
    }
    return statistics_correlation(sums);
}

static void add_measured_suspect(struct suspect_search *search, const struct runner_share *runner,
                                 const struct model *model)
{
    const struct slowdown *slowdown = &search->slowdown;
    struct cpu_use use = {.slowdown = slowdown};
    bool counted = false;
    for (size_t i = 0; i < slowdown->length; i++) {
        const struct point *point = &slowdown->points[i];
        struct target_counts sum;
        target_sum_at(&runner->target, model, point->age, &sum);
        use.percent[i] = 100 * (double)sum.counts[EVENT_TASK_CLOCK].value / point->weight;
        counted |= sum.found;
    }
    entity_retain(runner->target.entity);
    search->suspects[search->length++] = (struct suspect){
        .target = runner->target,
        .activity = counted ? slowdown_means(slowdown, cpu_percent, &use) : unknown_change,
        .correlation = counted ? correlation_of(&use) : NAN,
        .measured = true,
        .took = runner->share,
    };
}

/* How many of the runners, from the first on, rose enough to be suspects. */
static size_t count_risen(const struct runner_shares *runners)
{
    size_t count = 0;
    while (count < MIN(runners->length, (size_t)SUSPECTS_MAX) &&
           rise_of(runners->runners[count].share) >
               least_of_first * fmax(rise_of(runners->runners[0].share), 0))
        count++;
    return count;
}

/* The other runners are left out, because a newcomer displaces them too, and their shares fall. */
static struct change_of_level share_of_risen(const struct runner_shares *runners)
{
    struct change_of_level sum = {0};
    for (size_t i = 0; i < count_risen(runners); i++) {
        sum.usual.number += runners->runners[i].share.usual.number;
        sum.during.number += runners->runners[i].share.during.number;
    }
    return sum;
}

/*
 * Among many processes, only a part of the wait has a name. New runners that have most of that
 * part are taken to have the same share of the rest.
 */
static double rise_of_neighbours(const struct slowdown *slowdown,
                                 const struct runner_shares *runners, struct change_of_level share)
{
    double named = runner_shares_named(runners);
    bool lead = named > 0 && share.during.number >= named / 2 && has_tripled(share);
    return rise_of(share) * (lead ? slowdown_loss(slowdown, LOSS_WAIT).during.number / named : 1);
}

static bool knows_throttling(const struct slowdown *slowdown)
{
    bool knows = false;
    for (size_t i = slowdown->onset; i <= slowdown->end; i++)
        knows |= slowdown->points[i].busy.knows_throttling;
    return knows;
}

/* The loss that rose most, if it explains the slowdown. */
static struct cause largest_rise(const struct slowdown *slowdown,
                                 const struct runner_shares *runners)
{
    const struct busy_time *busy = &slowdown->points[slowdown->end].busy;
    /* Others may run in a target's place only because its quota has stopped it. */
    const struct cause causes[LOSSES] = {
        [LOSS_WAIT] = {CAUSE_NEIGHBOUR, runners->measured && knows_throttling(slowdown),
                       runners->measured ? share_of_risen(runners)
                                         : slowdown_loss(slowdown, LOSS_WAIT)},
        [LOSS_QUOTA] = {CAUSE_QUOTA, true, slowdown_loss(slowdown, LOSS_QUOTA)},
        [LOSS_IO] = {CAUSE_IO, true, slowdown_loss(slowdown, LOSS_IO)},
        [LOSS_INTERRUPTS] = {CAUSE_INTERRUPTS, busy->interrupts_traced,
                             slowdown_loss(slowdown, LOSS_INTERRUPTS)},
        [LOSS_STEAL] = {CAUSE_STEAL, false, slowdown_loss(slowdown, LOSS_STEAL)},
    };
    if (slowdown->without_onset)
        return causes[rise_of(causes[LOSS_IO].share) > 90 ? LOSS_IO : LOSS_QUOTA];
    struct cause largest = causes[LOSS_WAIT];
    double rise = rise_of_neighbours(slowdown, runners, largest.share);
    for (enum loss loss = 0; loss < LOSSES; loss++) {
        if (rise_of(causes[loss].share) > rise) {
            largest = causes[loss];
            rise = rise_of(largest.share);
        }
    }
    bool explains = rise >= least_of_fall * -rise_of(slowdown->judged);
    return explains ? largest : (struct cause){.share = unknown_change};
}

static void explain_lost_time(struct suspect_search *search, const struct target *victim,
                              const struct model *model)
{
    const struct runner_shares *runners = &search->runners;
    runner_shares_find(&search->runners, &search->slowdown, victim, &model->ring);
    search->cause = largest_rise(&search->slowdown, runners);
    if (search->cause.kind != CAUSE_NEIGHBOUR)
        return;
    if (!runners->measured)
        search->length =
            correlation_find_suspects(search->suspects, &search->slowdown, victim, model);
    for (size_t i = 0; i < count_risen(runners); i++)
        add_measured_suspect(search, &runners->runners[i], model);
    if (search->length == 0)
        search->cause = (struct cause){.share = unknown_change};
}

static void explain_ipc(struct suspect_search *search, const struct target *victim,
                        const struct model *model)
{
    search->length = correlation_find_suspects(search->suspects, &search->slowdown, victim, model);
    if (search->length > 0)
        search->cause.kind =
            search->suspects[0].kind == ACTIVITY_MISSES ? CAUSE_CACHE : CAUSE_NEIGHBOUR;
}

static void describe_present(struct suspect_search *search, const struct target *victim,
                             const struct ring *ring)
{
    struct slowdown *slowdown = &search->slowdown;
    if (slowdown->length == 0)
        return;
    slowdown_keep_last(slowdown, RECENT_POINTS);
    runner_shares_find(&search->runners, slowdown, victim, ring);
}

/*
 * A neighbour that slows a server's clients too leaves the server with fewer requests, each of
 * which waits no longer than before. So less CPU use is a slowdown, if new runners took the
 * target's place.
 */
static void explain_cpu(struct suspect_search *search, const struct target *victim,
                        const struct model *model)
{
    const struct runner_shares *runners = &search->runners;
    runner_shares_find(&search->runners, &search->slowdown, victim, &model->ring);
    struct change_of_level share = share_of_risen(runners);
    search->slowdown.found =
        has_tripled(share) && rise_of(share) >= least_share_of_new &&
        slowdown_loss(&search->slowdown, LOSS_QUOTA).during.number < rise_of(share);
    if (!search->slowdown.found)
        return;
    search->cause = (struct cause){CAUSE_NEIGHBOUR, knows_throttling(&search->slowdown), share};
    for (size_t i = 0; i < count_risen(runners); i++)
        add_measured_suspect(search, &runners->runners[i], model);
}

/* The other search replaces the first, if that has no cause or was over when the other began. */
static void try_other_kind(struct suspect_search *search, enum slowdown_kind kind,
                           const struct target_points *points, const struct target *victim,
                           const struct model *model)
{
    if (slowdown_points_of(kind, points)->length < SLOWDOWN_INTERVALS_MIN)
        return;
    struct suspect_search *other = xcalloc(1, sizeof *other);
    const struct slowdown *first = &search->slowdown;
    struct slowdown *second = &other->slowdown;
    suspect_search_clear(other);
    slowdown_find(second, kind, points, &model->ring);
    search->ipc_steady = kind == SLOWDOWN_IPC && second->enough_data && !second->found;
    bool goes_first =
        second->found && (search->cause.kind == CAUSE_UNKNOWN ||
                          second->points[second->onset].age < first->points[first->end].age);
    if (goes_first)
        (kind == SLOWDOWN_IPC ? explain_ipc : explain_cpu)(other, victim, model);
    if (goes_first && second->found) {
        suspect_search_clear(search);
        *search = *other;
    } else {
        suspect_search_clear(other);
    }
    free(other);
}

void suspect_search_run_on(struct suspect_search *search, const struct target_points *points,
                           const struct target *victim, const struct model *model)
{
    suspect_search_clear(search);
    slowdown_find(&search->slowdown, SLOWDOWN_TIME, points, &model->ring);
    if (search->slowdown.found)
        explain_lost_time(search, victim, model);
    try_other_kind(search, SLOWDOWN_CPU, points, victim, model);
    try_other_kind(search, SLOWDOWN_IPC, points, victim, model);
}

void suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model)
{
    struct target_points *points = target_points_new(victim, model);
    suspect_search_run_on(search, points, victim, model);
    if (!search->slowdown.found)
        describe_present(search, victim, &model->ring);
    free(points);
}

void suspect_search_clear(struct suspect_search *search)
{
    for (size_t i = 0; i < search->length; i++)
        entity_release(search->suspects[i].target.entity);
    runner_shares_free(&search->runners);
    search->cause = (struct cause){.share = unknown_change};
    search->length = search->slowdown.length = 0;
    search->ipc_steady = search->slowdown.enough_data = search->slowdown.found = false;
}

const struct quota *suspect_search_quota(const struct suspect_search *search,
                                         const struct target *victim, const struct ring *ring)
{
    const struct slowdown *slowdown = &search->slowdown;
    if (search->cause.kind != CAUSE_QUOTA)
        return NULL;
    size_t middle = slowdown->points[(slowdown->onset + slowdown->end) / 2].age;
    return target_quota(victim, ring_at(ring, middle));
}
