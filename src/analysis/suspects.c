#include "analysis/suspects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash_map.h"

enum { EDGE_POINTS = 3 };

/* What is summed of each candidate: the causes, and the time that it ran or wanted to. */
enum { DEMAND = CAUSES, MEASURES };

static const double least_correlation = 0.7;
static const double least_for_one_episode = 0.85;
static const double least_cpu = 5;          /* percent of one CPU */
static const double least_of_largest = 0.2; /* of the largest rise that anyone had */

/* Weighted sums over the slowdown's points. An interval without a row adds nothing to them. */
struct sums {
    double all;
    double squares;
    double products; /* with the badness */
    double bad;      /* of the bad points */
    double before;   /* of the good ones just before the onset */
    double after;    /* of the bad ones from there on */
};

/* A process, or all those of one name. */
struct candidate {
    struct entity *task;
    struct candidate *namesakes; /* NULL if it stands for those */
    size_t processes;            /* of a name: how many had it */
    unsigned qualities[CAUSES];
    bool has_victim;       /* the victim has this name too */
    double largest_member; /* the largest rise of one of them that is a suspect by itself */
    struct sums sums[MEASURES];

    /* The point that is being added up. */
    size_t point;
    double pending[MEASURES];

    struct suspect verdict; /* with no correlation if it is none */
};

struct court {
    const struct slowdown *slowdown;
    const struct target *victim;
    double least_correlation;
    int misses; /* the event; -1 if only CPU time matters */
    int wait;
    struct map processes;
    struct map names;
    struct sums weights; /* the sums of the constant 1 */
    struct sums badness;
    double largest[CAUSES]; /* the largest rise that anyone had */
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

static void move_on(const struct court *court, struct candidate *candidate, size_t point)
{
    for (int i = 0; point != candidate->point && i < MEASURES; i++) {
        add_value(&candidate->sums[i], court->slowdown, candidate->point, candidate->pending[i]);
        candidate->pending[i] = 0;
    }
    candidate->point = point;
}

static void add_row(const struct court *court, struct candidate *candidate, const struct row *row,
                    size_t point)
{
    double duration = court->slowdown->points[point].weight;
    move_on(court, candidate, point);
    candidate->task = row->entity;
    uint64_t time = row->counts[EVENT_TASK_CLOCK].value;
    uint64_t wait = court->wait < 0 ? 0 : row->counts[court->wait].value;
    candidate->pending[CAUSE_CPU] += 100 * (double)time / duration;
    candidate->pending[DEMAND] += 100 * (double)(time + wait) / duration;
    candidate->qualities[CAUSE_CPU] |= row->counts[EVENT_TASK_CLOCK].quality;
    struct count misses = court->misses < 0 ? (struct count){.quality = QUALITY_UNSUPPORTED}
                                            : row->counts[court->misses];
    candidate->pending[CAUSE_MISSES] += (double)misses.value * SECOND / duration;
    candidate->qualities[CAUSE_MISSES] |= misses.quality;
}

static struct candidate *candidate_of(struct map *map, uint64_t key)
{
    struct candidate *candidate = map_get(map, key);
    if (!candidate && (candidate = xcalloc(1, sizeof *candidate)) &&
        !map_put(map, key, candidate)) {
        free(candidate);
        return NULL;
    }
    return candidate;
}

static bool is_victim(const struct target *victim, const struct row *row)
{
    return target_has(victim, row) || (victim->grouping == GROUP_THREAD &&
                                       row->entity->id == entity_process(victim->entity)->id);
}

static bool hear_processes(struct court *court, const struct snapshot *snapshot, size_t point)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct candidate *name = candidate_of(&court->names, row->entity->name_hash);
        if (name && is_victim(court->victim, row)) {
            name->has_victim = true;
            continue;
        }
        struct candidate *process = candidate_of(&court->processes, row->entity->id);
        if (!name || !process)
            return false;
        name->processes += process->namesakes != name;
        process->namesakes = name;
        add_row(court, process, row, point);
    }
    return true;
}

static bool hear(struct court *court, const struct snapshot *snapshot, size_t point)
{
    add_value(&court->weights, court->slowdown, point, 1);
    add_value(&court->badness, court->slowdown, point, court->slowdown->points[point].badness);
    size_t cursor = 0;
    for (const struct row *part; (part = grouping_next_row(GROUP_COMMAND, snapshot, &cursor));) {
        struct candidate *name = candidate_of(&court->names, part->entity->name_hash);
        if (!name)
            return false;
        add_row(court, name, part, point);
    }
    return hear_processes(court, snapshot, point);
}

static double mean_of(const struct court *court, const struct sums *sums, bool bad)
{
    const struct sums *weights = &court->weights;
    return bad ? sums->bad / weights->bad
               : fmax(sums->all - sums->bad, 0) / (weights->all - weights->bad);
}

/*
 * A steady task gets more of the CPUs whenever the scheduler gives the victim less. That is no
 * doing of its own, unless it also asked for more.
 */
static bool could_harm(const struct court *court, const struct candidate *candidate,
                       enum cause cause)
{
    const struct sums *cpu = &candidate->sums[CAUSE_CPU];
    const struct sums *demand = &candidate->sums[DEMAND];
    double rise = mean_of(court, cpu, true) - mean_of(court, cpu, false);
    if (cause == CAUSE_MISSES)
        return mean_of(court, cpu, true) >= least_cpu;
    return rise >= least_cpu &&
           mean_of(court, demand, true) - mean_of(court, demand, false) >= rise / 2;
}

/* Gives it a verdict if it rose with the slowdown throughout, and at the onset in particular. */
static void judge(const struct court *court, struct candidate *candidate)
{
    move_on(court, candidate, SIZE_MAX);
    enum cause cause = quality_known(candidate->qualities[CAUSE_MISSES]) ? CAUSE_MISSES : CAUSE_CPU;
    const struct sums *x = &candidate->sums[cause];
    const struct sums *y = &court->badness;
    const struct sums *w = &court->weights;
    double spread =
        (x->squares - x->all * x->all / w->all) * (y->squares - y->all * y->all / w->all);
    double correlation = spread > 0 ? (x->products - x->all * y->all / w->all) / sqrt(spread) : 0;
    double usual = mean_of(court, x, false);
    double during = mean_of(court, x, true);
    bool at_onset =
        w->before > 0 && x->after / w->after - x->before / w->before >= (during - usual) / 2;
    /* An episode can begin after a rest, with no good interval just before it. */
    if (!(at_onset || w->before == 0) || !could_harm(court, candidate, cause))
        correlation = 0;
    unsigned quality = candidate->qualities[cause];
    candidate->verdict = (struct suspect){
        .target = {.entity = candidate->task,
                   .grouping = candidate->namesakes ? GROUP_PROCESS : GROUP_COMMAND},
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

/* A tiny process that starts and stops with the culprit correlates as well as that does. */
static bool is_strong(const struct court *court, const struct suspect *suspect)
{
    return suspect->correlation >= court->least_correlation &&
           rise_of(suspect) > least_of_largest * court->largest[suspect->cause];
}

/* Many short processes, or a pool of workers, can be a suspect where none of them is by itself. */
static bool is_better_as_name(const struct candidate *name)
{
    return !name->has_victim && name->processes > 1 &&
           rise_of(&name->verdict) > 1.5 * name->largest_member;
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

static void judge_all(struct court *court, const struct map *candidates)
{
    for (size_t i = 0; i < candidates->capacity; i++) {
        struct candidate *candidate = candidates->slots[i].value;
        if (!candidate || !candidate->task)
            continue;
        judge(court, candidate);
        const struct suspect *verdict = &candidate->verdict;
        struct candidate *name = candidate->namesakes;
        court->largest[verdict->cause] = fmax(court->largest[verdict->cause], rise_of(verdict));
        if (name && verdict->correlation >= court->least_correlation)
            name->largest_member = fmax(name->largest_member, rise_of(verdict));
    }
}

static void rank_all(struct suspect_search *search, const struct court *court,
                     const struct map *candidates)
{
    for (size_t i = 0; i < candidates->capacity; i++) {
        const struct candidate *candidate = candidates->slots[i].value;
        if (!candidate || !is_strong(court, &candidate->verdict))
            continue;
        const struct candidate *name = candidate->namesakes ? candidate->namesakes : candidate;
        bool as_name = is_strong(court, &name->verdict) && is_better_as_name(name);
        if (as_name == (name == candidate))
            rank(search, &candidate->verdict);
    }
}

/* Makes the suspects' tasks the search's own. */
static bool hold_tasks(struct suspect_search *search)
{
    for (size_t i = 0; i < search->length; i++) {
        struct target *target = &search->suspects[i].target;
        target->entity = target->grouping == GROUP_COMMAND
                             ? grouping_new_entity(GROUP_COMMAND, target->entity)
                             : entity_retain(target->entity);
        if (!target->entity) {
            search->length = i;
            return false;
        }
    }
    return true;
}

static bool find_suspects(struct suspect_search *search, const struct target *victim,
                          const struct model *model, double correlation)
{
    const struct slowdown *slowdown = &search->slowdown;
    int misses = slowdown->kind == SLOWDOWN_IPC ? run_find_event(model->run, "cache_misses") : -1;
    struct court court = {slowdown, victim, correlation, .misses = misses,
                          .wait = run_find_event(model->run, "wait_time")};
    bool room = true;
    for (size_t i = 0; room && i < slowdown->length; i++)
        room = hear(&court, ring_at(&model->ring, slowdown->points[i].age), i);
    if (room) {
        judge_all(&court, &court.processes);
        judge_all(&court, &court.names);
        rank_all(search, &court, &court.processes);
        rank_all(search, &court, &court.names);
    }
    map_free(&court.processes, free);
    map_free(&court.names, free);
    return hold_tasks(search) && room;
}

bool suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model)
{
    struct slowdown *slowdown = &search->slowdown;
    suspect_search_clear(search);
    slowdown_find(slowdown, SLOWDOWN_IPC, victim, model);
    if (!slowdown->found) {
        search->ipc_steady = slowdown->judged;
        slowdown_find(slowdown, SLOWDOWN_WAIT, victim, model);
    }
    if (!slowdown->found)
        return true;
    if (!find_suspects(search, victim, model, least_correlation))
        return false;
    /* The other episodes may have had other causes. */
    return search->length > 0 || !slowdown_isolate(slowdown) ||
           find_suspects(search, victim, model, least_for_one_episode);
}

void suspect_search_clear(struct suspect_search *search)
{
    for (size_t i = 0; i < search->length; i++)
        entity_release(search->suspects[i].target.entity);
    search->length = 0;
    search->ipc_steady = search->slowdown.judged = search->slowdown.found = false;
}
