#include "analysis/suspects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash_map.h"

enum { EDGE_POINTS = 3 };

/* What is summed for each candidate: each cause, and its demand, which is CPU time plus wait. */
enum { DEMAND = CAUSES, MEASURES };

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

/* A possible suspect: a process, or all processes of one name. */
struct candidate {
    struct entity *task;
    struct candidate
        *name_candidate; /* the candidate for its name; NULL if this is such a candidate */
    size_t processes;    /* for a name: how many processes had it */
    unsigned qualities[CAUSES];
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
    double largest[CAUSES]; /* the largest rise of any candidate */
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
    candidate->pending[CAUSE_CPU] += 100 * (double)time / duration;
    candidate->pending[DEMAND] += 100 * (double)(time + wait) / duration;
    candidate->qualities[CAUSE_CPU] |= row->counts[EVENT_TASK_CLOCK].quality;
    struct count misses = scoring->misses < 0 ? (struct count){.quality = QUALITY_UNSUPPORTED}
                                              : row->counts[scoring->misses];
    candidate->pending[CAUSE_MISSES] += (double)misses.value * SECOND / duration;
    candidate->qualities[CAUSE_MISSES] |= misses.quality;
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

static bool is_victim(const struct target *victim, const struct row *row)
{
    return target_has(victim, row) || (victim->grouping == GROUP_THREAD &&
                                       row->entity->id == entity_process(victim->entity)->id);
}

static void add_processes(struct scoring *scoring, const struct snapshot *snapshot, size_t point)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct candidate *name = candidate_of(&scoring->names, row->entity->name_hash);
        if (is_victim(scoring->victim, row)) {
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
    for (const struct row *part; (part = snapshot_next_row(snapshot, GROUP_COMMAND, &cursor));) {
        struct candidate *name = candidate_of(&scoring->names, part->entity->name_hash);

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
                       enum cause cause)
{
    const struct sums *cpu = &candidate->sums[CAUSE_CPU];
    const struct sums *demand = &candidate->sums[DEMAND];
    double rise = mean_of(scoring, cpu, true) - mean_of(scoring, cpu, false);
    if (cause == CAUSE_MISSES)
        return mean_of(scoring, cpu, true) >= least_cpu;
    return rise >= least_cpu &&
           mean_of(scoring, demand, true) - mean_of(scoring, demand, false) >= rise / 2;
}

/* A candidate must have risen together with the slowdown throughout, and at the onset too. */
static void score(const struct scoring *scoring, struct candidate *candidate)
{
    finish_point(scoring, candidate, SIZE_MAX);
    enum cause cause = quality_known(candidate->qualities[CAUSE_MISSES]) ? CAUSE_MISSES : CAUSE_CPU;
    const struct sums *x = &candidate->sums[cause];
    const struct sums *y = &scoring->badness;
    const struct sums *w = &scoring->weights;
    double spread =
        (x->squares - x->all * x->all / w->all) * (y->squares - y->all * y->all / w->all);
    double correlation = spread > 0 ? (x->products - x->all * y->all / w->all) / sqrt(spread) : 0;
    double usual = mean_of(scoring, x, false);
    double during = mean_of(scoring, x, true);
    bool at_onset =
        w->before > 0 && x->after / w->after - x->before / w->before >= (during - usual) / 2;
    /*
     * An episode can begin when the victim wakes up, with no good interval just before the onset.
     */
    if (!(at_onset || w->before == 0) || !could_harm(scoring, candidate, cause))
        correlation = 0;
    unsigned quality = candidate->qualities[cause];
    candidate->result = (struct suspect){
        .target = {.entity = candidate->task,
                   .grouping = candidate->name_candidate ? GROUP_PROCESS : GROUP_COMMAND},
        .cause = cause,
        .correlation = fmin(correlation, 1),
        .usual = {.number = usual, .quality = quality},
        .during = {.number = during, .quality = quality},
    };
}

static double rise_of(const struct suspect *suspect)
{
    return suspect->during.number - suspect->usual.number;
}

/* The rise must be large too: a tiny process that starts with the real cause correlates as well. */
static bool is_strong(const struct scoring *scoring, const struct suspect *suspect)
{
    return suspect->correlation >= scoring->least_correlation &&
           rise_of(suspect) > least_of_largest * scoring->largest[suspect->cause];
}

/* Many short processes, or a pool of workers, can be a suspect where none of them is by itself. */
static bool is_better_as_name(const struct candidate *name)
{
    return !name->has_victim && name->processes > 1 &&
           rise_of(&name->result) > 1.5 * name->largest_member;
}

static void rank(struct suspect_search *search, const struct suspect *suspect)
{
    size_t at = search->length;
    while (at > 0 && search->suspects[at - 1].correlation < suspect->correlation)
        at--;
    if (at == SUSPECTS_MAX)
        return;
    search->length = MIN(search->length + 1, (size_t)SUSPECTS_MAX);
    memmove(&search->suspects[at + 1], &search->suspects[at],
            (search->length - 1 - at) * sizeof *suspect);
    search->suspects[at] = *suspect;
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
        scoring->largest[result->cause] = fmax(scoring->largest[result->cause], rise_of(result));
        if (name && result->correlation >= scoring->least_correlation)
            name->largest_member = fmax(name->largest_member, rise_of(result));
    }
}

static void rank_all(struct suspect_search *search, const struct scoring *scoring,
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
            rank(search, &candidate->result);
    }
}

/* Gives the search its own references, since the snapshots may be dropped. */
static void retain_entities(struct suspect_search *search)
{
    for (size_t i = 0; i < search->length; i++) {
        struct target *target = &search->suspects[i].target;
        target->entity = target->grouping == GROUP_COMMAND
                             ? grouping_new_entity(GROUP_COMMAND, target->entity)
                             : entity_retain(target->entity);
    }
}

static void find_suspects(struct suspect_search *search, const struct target *victim,
                          const struct model *model, double correlation)
{
    const struct slowdown *slowdown = &search->slowdown;
    int misses = slowdown->kind == SLOWDOWN_IPC ? run_find_event(model->run, "cache_misses") : -1;
    struct scoring scoring = {slowdown, victim, correlation, .misses = misses,
                              .wait = run_find_event(model->run, "wait_time")};

    for (size_t i = 0; i < slowdown->length; i++)
        add_snapshot(&scoring, ring_at(&model->ring, slowdown->points[i].age), i);

    score_all(&scoring, &scoring.processes);
    score_all(&scoring, &scoring.names);
    rank_all(search, &scoring, &scoring.processes);
    rank_all(search, &scoring, &scoring.names);

    map_free(&scoring.processes, free);
    map_free(&scoring.names, free);
    retain_entities(search);
}

void suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model)
{
    struct slowdown *slowdown = &search->slowdown;
    suspect_search_clear(search);
    slowdown_find(slowdown, SLOWDOWN_IPC, victim, model);
    if (!slowdown->found) {
        search->ipc_steady = slowdown->enough_data;
        slowdown_find(slowdown, SLOWDOWN_WAIT, victim, model);
    }
    if (!slowdown->found)
        return;
    find_suspects(search, victim, model, least_correlation);
    /* The other episodes may have had other causes. */
    if (search->length == 0 && slowdown_isolate(slowdown))
        find_suspects(search, victim, model, least_for_one_episode);
}

void suspect_search_clear(struct suspect_search *search)
{
    for (size_t i = 0; i < search->length; i++)
        entity_release(search->suspects[i].target.entity);
    search->length = 0;
    search->ipc_steady = search->slowdown.enough_data = search->slowdown.found = false;
}
