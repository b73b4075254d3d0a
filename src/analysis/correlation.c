#include "analysis/correlation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"
#include "util/alloc.h"
#include "util/hash_map.h"

enum { EDGE_POINTS = 3 };

/* What is summed for each candidate: each activity, and its demand, which is CPU time plus wait. */
enum { DEMAND = ACTIVITY_KINDS, MEASURES };

static const double least_correlation = 0.7;
static const double least_for_one_episode = 0.85;
static const double least_cpu = 5;          /* percent of one CPU */
static const double least_of_largest = 0.2; /* as a share of any candidate's largest rise */

/* Weighted sums over the slowdown's points. An interval without a row adds nothing to them. */
struct sums {
    double all;
    double squares;
    double products; /* with the badness */
    double bad;      /* of the bad points */
    double before;   /* of the good points just before the onset */
    double after;    /* of the bad points just after the onset */
};

/* A possible suspect: a process, or all processes of one program. */
struct candidate {
    struct entity *task;
    struct candidate
        *name_candidate; /* the candidate for its name; NULL if this is such a candidate */
    size_t processes;    /* for a name: how many processes had it */
    unsigned qualities[ACTIVITY_KINDS];
    bool has_victim;       /* the victim has this name too */
    double largest_member; /* for a name: the largest rise of a process that is a suspect itself */
    struct sums sums[MEASURES];

    /* The point that is being added up. */
    size_t point;
    double pending[MEASURES];

    struct suspect result; /* its correlation is 0 if the candidate is ruled out */
};

struct scoring {
    const struct slowdown *slowdown;
    const struct target *victim;
    double least_correlation;
    int misses; /* the event's index; -1 if only CPU time matters */
    int wait;
    struct map processes;
    struct map names;
    struct sums weights; /* the sums of the constant 1 */
    struct sums badness;
    double largest[ACTIVITY_KINDS]; /* the largest rise of any candidate */
};

static void add_value(struct sums *sums, const struct slowdown *slowdown, size_t index,
                      double value)
{
    const struct point *point = &slowdown->points[index];
    double weighted = point->weight * value;
    sums->all += weighted;
    sums->squares += weighted * value;
    sums->products += weighted * point->badness;
    sums->bad += point->bad ? weighted : 0;
    if (index < slowdown->onset && index + EDGE_POINTS >= slowdown->onset && !point->bad)
        sums->before += weighted;
    if (index >= slowdown->onset && index < slowdown->onset + EDGE_POINTS && point->bad)
        sums->after += weighted;
}

static void finish_point(const struct scoring *scoring, struct candidate *candidate, size_t point)
{
    for (int i = 0; point != candidate->point && i < MEASURES; i++) {
        add_value(&candidate->sums[i], scoring->slowdown, candidate->point, candidate->pending[i]);
        candidate->pending[i] = 0;
    }
    candidate->point = point;
}

static void add_row(const struct scoring *scoring, struct candidate *candidate,
                    const struct row *row, size_t point)
{
    double duration = scoring->slowdown->points[point].weight;
    finish_point(scoring, candidate, point);
    candidate->task = row->entity;
    uint64_t time = row->counts[EVENT_TASK_CLOCK].value;
    uint64_t wait = scoring->wait < 0 ? 0 : row->counts[scoring->wait].value;
    candidate->pending[ACTIVITY_CPU] += 100 * (double)time / duration;
    candidate->pending[DEMAND] += 100 * (double)(time + wait) / duration;
    candidate->qualities[ACTIVITY_CPU] |= row->counts[EVENT_TASK_CLOCK].quality;
    struct count misses = scoring->misses < 0 ? (struct count){.quality = QUALITY_UNSUPPORTED}
                                              : row->counts[scoring->misses];
    candidate->pending[ACTIVITY_MISSES] += (double)misses.value * SECOND / duration;
    candidate->qualities[ACTIVITY_MISSES] |= misses.quality;
}

static struct candidate *candidate_of(struct map *map, uint64_t key)
{
    struct candidate *candidate = map_get(map, key);
    if (!candidate) {
        candidate = xcalloc(1, sizeof *candidate);
        map_put(map, key, candidate);
    }
    return candidate;
}

static void add_processes(struct scoring *scoring, const struct snapshot *snapshot, size_t point)
{
    struct row_buffer buffer;
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_read(&snapshot->processes, i, &buffer);
        struct candidate *name = candidate_of(&scoring->names, row->entity->program_hash);
        if (target_has_process(scoring->victim, row->entity)) {
            name->has_victim = true;
            continue;
        }
        struct candidate *process = candidate_of(&scoring->processes, row->entity->id);

        name->processes += process->name_candidate != name;
        process->name_candidate = name;
        add_row(scoring, process, row, point);
    }
}

static void add_snapshot(struct scoring *scoring, const struct snapshot *snapshot, size_t point)
{
    add_value(&scoring->weights, scoring->slowdown, point, 1);
    add_value(&scoring->badness, scoring->slowdown, point,
              scoring->slowdown->points[point].badness);
    size_t cursor = 0;
    struct row_buffer buffer;
    for (const struct row *part;
         (part = snapshot_next_row(snapshot, GROUP_PROGRAM, &cursor, &buffer));) {
        struct candidate *name = candidate_of(&scoring->names, part->entity->program_hash);

        add_row(scoring, name, part, point);
    }
    add_processes(scoring, snapshot, point);
}

static double mean_of(const struct scoring *scoring, const struct sums *sums, bool bad)
{
    const struct sums *weights = &scoring->weights;
    return bad ? sums->bad / weights->bad
               : fmax(sums->all - sums->bad, 0) / (weights->all - weights->bad);
}

/*
 * A steady task gets more CPU time whenever the scheduler gives the victim less. That task is not
 * the cause, unless its demand rose too.
 */
static bool could_harm(const struct scoring *scoring, const struct candidate *candidate,
                       enum activity_kind kind)
{
    const struct sums *cpu = &candidate->sums[ACTIVITY_CPU];
    const struct sums *demand = &candidate->sums[DEMAND];
    double rise = mean_of(scoring, cpu, true) - mean_of(scoring, cpu, false);
    if (kind == ACTIVITY_MISSES)
        return mean_of(scoring, cpu, true) >= least_cpu;
    return rise >= least_cpu &&
           mean_of(scoring, demand, true) - mean_of(scoring, demand, false) >= rise / 2;
}

/* A candidate must have risen together with the slowdown throughout, and at the onset too. */
static void score(const struct scoring *scoring, struct candidate *candidate)
{
    finish_point(scoring, candidate, SIZE_MAX);
    enum activity_kind kind =
        quality_known(candidate->qualities[ACTIVITY_MISSES]) ? ACTIVITY_MISSES : ACTIVITY_CPU;
    const struct sums *x = &candidate->sums[kind];
    const struct sums *y = &scoring->badness;
    const struct sums *w = &scoring->weights;
    double correlation = statistics_correlation(
        (struct paired_sums){w->all, x->all, y->all, x->squares, y->squares, x->products});
    double usual = mean_of(scoring, x, false);
    double during = mean_of(scoring, x, true);
    bool at_onset =
        w->before > 0 && x->after / w->after - x->before / w->before >= (during - usual) / 2;
    /*
     * An episode can begin when the victim wakes up, with no good interval just before the onset.
     */
    if (!(at_onset || w->before == 0) || !could_harm(scoring, candidate, kind))
        correlation = 0;
    unsigned quality = candidate->qualities[kind];
    candidate->result = (struct suspect){
        .target = {.entity = candidate->task,
                   .grouping = candidate->name_candidate ? GROUP_PROCESS : GROUP_PROGRAM},
        .kind = kind,
        .correlation = correlation,
        .activity = {{.number = usual, .quality = quality}, {.number = during, .quality = quality}},
    };
}

/* The rise must be large too: a tiny process that starts with the real cause correlates as well. */
static bool is_strong(const struct scoring *scoring, const struct suspect *suspect)
{
    return suspect->correlation >= scoring->least_correlation &&
           rise_of(suspect->activity) > least_of_largest * scoring->largest[suspect->kind];
}

/* Many short processes, or a pool of workers, can be a suspect where none of them is by itself. */
static bool is_better_as_name(const struct candidate *name)
{
    return !name->has_victim && name->processes > 1 &&
           rise_of(name->result.activity) > 1.5 * name->largest_member;
}

struct ranking {
    struct suspect *suspects; /* the likeliest first */
    size_t length;
};

static void rank(struct ranking *ranking, const struct suspect *suspect)
{
    size_t at = ranking->length;
    while (at > 0 && ranking->suspects[at - 1].correlation < suspect->correlation)
        at--;
    if (at == SUSPECTS_MAX)
        return;
    ranking->length = MIN(ranking->length + 1, (size_t)SUSPECTS_MAX);
    memmove(&ranking->suspects[at + 1], &ranking->suspects[at],
            (ranking->length - 1 - at) * sizeof *suspect);
    ranking->suspects[at] = *suspect;
}

static void score_all(struct scoring *scoring, const struct map *candidates)
{
    for (size_t i = 0; i < candidates->capacity; i++) {
        struct candidate *candidate = candidates->slots[i].value;
        if (!candidate || !candidate->task)
            continue;
        score(scoring, candidate);
        const struct suspect *result = &candidate->result;
        struct candidate *name = candidate->name_candidate;
        scoring->largest[result->kind] =
            fmax(scoring->largest[result->kind], rise_of(result->activity));
        if (name && result->correlation >= scoring->least_correlation)
            name->largest_member = fmax(name->largest_member, rise_of(result->activity));
    }
}

static void rank_all(struct ranking *ranking, const struct scoring *scoring,
                     const struct map *candidates)
{
    for (size_t i = 0; i < candidates->capacity; i++) {
        const struct candidate *candidate = candidates->slots[i].value;
        if (!candidate || !is_strong(scoring, &candidate->result))
            continue;
        const struct candidate *name =
            candidate->name_candidate ? candidate->name_candidate : candidate;
        bool as_name = is_strong(scoring, &name->result) && is_better_as_name(name);
        if (as_name == (name == candidate))
            rank(ranking, &candidate->result);
    }
}

/* Gives the suspects their own references, since the snapshots may be dropped. */
static void retain_entities(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->length; i++) {
        struct target *target = &ranking->suspects[i].target;
        *target = target_new(target->grouping, target->entity);
    }
}

static void find_suspects(struct ranking *ranking, const struct slowdown *slowdown,
                          const struct target *victim, const struct model *model,
                          double correlation)
{
    int misses = slowdown->kind == SLOWDOWN_IPC ? run_find_event(model->run, "cache_misses") : -1;
    struct scoring scoring = {slowdown, victim, correlation, .misses = misses,
                              .wait = run_find_event(model->run, "wait_time")};

    for (size_t i = 0; i < slowdown->length; i++)
        add_snapshot(&scoring, ring_at(&model->ring, slowdown->points[i].age), i);

    score_all(&scoring, &scoring.processes);
    score_all(&scoring, &scoring.names);
    rank_all(ranking, &scoring, &scoring.processes);
    rank_all(ranking, &scoring, &scoring.names);

    map_free(&scoring.processes, free);
    map_free(&scoring.names, free);
    retain_entities(ranking);
}

size_t correlation_find_suspects(struct suspect suspects[SUSPECTS_MAX], struct slowdown *slowdown,
                                 const struct target *victim, const struct model *model)
{
    struct ranking ranking = {suspects, 0};
    find_suspects(&ranking, slowdown, victim, model, least_correlation);
    /* The other episodes may have had other causes. */
    if (ranking.length == 0 && slowdown_isolate(slowdown))
        find_suspects(&ranking, slowdown, victim, model, least_for_one_episode);
    return ranking.length;
}
