#include "analysis/runner_shares.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/hash_map.h"

enum { USUAL, DURING, PERIODS };

/* The runners of one program. */
struct program {
    struct entity *process; /* one of those that ran during the episode, if any did */
    bool several;
    size_t first_point;
    double shares[PERIODS]; /* each interval's percentage times its length */
};

struct gathering {
    const struct target *victim;
    struct map programs;
    size_t point; /* the one that is being added */
    double weights[PERIODS];
};

static void add_runner(struct gathering *gathering, struct entity *runner, int period, double share)
{
    uint64_t key = grouping_key(GROUP_PROGRAM, runner);
    struct program *program = map_get(&gathering->programs, key);
    if (!program) {
        program = xcalloc(1, sizeof *program);
        map_put(&gathering->programs, key, program);
    }
    if (period == DURING) {
        program->several |= program->process && program->process->id != runner->id;
        program->first_point = program->process ? program->first_point : gathering->point;
        program->process = runner;
    }
    program->shares[period] += share;
}

/* A thread's process is one of its runners. Any other target's own tasks are not. */
static bool took_from(const struct target *victim, const struct contention_pair *pair)
{
    return target_has_process(victim, pair->waiter) &&
           (victim->grouping == GROUP_THREAD || !target_has_process(victim, pair->runner));
}

/* A thread gets the runners of its process, in proportion to its own wait. */
static void add_point(struct gathering *gathering, const struct point *point,
                      const struct contention *contention)
{
    const struct contention_pair *pairs = contention->pairs;
    double sum = 0;
    for (size_t i = 0; i < contention->length; i++)
        sum += took_from(gathering->victim, &pairs[i]) ? (double)pairs[i].time : 0;
    double wait = point->busy.lost[LOSS_WAIT];
    double scale = (sum > wait ? wait / sum : 1) * 100 / point->busy.total * point->weight;
    int period = point->bad ? DURING : USUAL;
    gathering->weights[period] += point->weight;
    for (size_t i = 0; i < contention->length; i++)
        if (took_from(gathering->victim, &pairs[i]))
            add_runner(gathering, pairs[i].runner, period, scale * (double)pairs[i].time);
}

static struct change_of_level means(const struct gathering *gathering, const double *sums)
{
    struct value values[PERIODS];
    for (int period = 0; period < PERIODS; period++)
        values[period] = gathering->weights[period] > 0
                             ? (struct value){.number = sums[period] / gathering->weights[period]}
                             : (struct value){.quality = QUALITY_UNDEFINED};
    return (struct change_of_level){values[USUAL], values[DURING]};
}

static void rank(struct runner_shares *shares, struct runner_share runner)
{
    size_t at = MIN(shares->length, (size_t)RUNNERS_MAX - 1);
    if (shares->length == RUNNERS_MAX &&
        rise_of(shares->runners[at].share) >= rise_of(runner.share))
        return;
    shares->length = at + 1;
    for (; at > 0 && rise_of(shares->runners[at - 1].share) < rise_of(runner.share); at--)
        shares->runners[at] = shares->runners[at - 1];
    shares->runners[at] = runner;
}

void runner_shares_find(struct runner_shares *shares, const struct slowdown *slowdown,
                        const struct target *victim, const struct ring *ring)
{
    struct gathering gathering = {.victim = victim};
    for (size_t i = 0; i < slowdown->length; i++) {
        const struct point *point = &slowdown->points[i];
        const struct contention *contention = &ring_at(ring, point->age)->contention;
        gathering.point = i;
        if (contention->measured && (!point->bad || (i >= slowdown->onset && i <= slowdown->end)))
            add_point(&gathering, point, contention);
    }
    *shares = (struct runner_shares){.measured = gathering.weights[DURING] > 0};
    for (size_t i = 0; i < gathering.programs.capacity; i++) {
        const struct program *program = gathering.programs.slots[i].value;
        if (!program || means(&gathering, program->shares).during.number < RUNNER_SHARE_MIN)
            continue;
        struct target target = {program->process, program->several ? GROUP_PROGRAM : GROUP_PROCESS,
                                false};
        rank(shares, (struct runner_share){target, means(&gathering, program->shares),
                                           program->first_point});
    }
    for (size_t i = 0; i < shares->length; i++) {
        struct target *target = &shares->runners[i].target;
        *target = target_new(target->grouping, target->entity);
    }
    map_free(&gathering.programs, free);
}

double runner_shares_named(const struct runner_shares *shares)
{
    double sum = 0;
    for (size_t i = 0; i < shares->length; i++)
        sum += shares->runners[i].share.during.number;
    return sum;
}

void runner_shares_free(struct runner_shares *shares)
{
    for (size_t i = 0; i < shares->length; i++)
        entity_release(shares->runners[i].target.entity);
    *shares = (struct runner_shares){0};
}
