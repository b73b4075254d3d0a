#include "analysis/suspects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/hash_map.h"

enum { EDGE_POINTS = 3 };

/* What is summed of each candidate: the causes, and the time that it ran or wanted to. */
enum { DEMAND = CAUSES, MEASURES };

static const double least_correlation = 0.7;
static const double least_for_one_episode = 0.85;
static const double least_cpu = 5;          /* percent of one CPU */
static const double least_of_largest = 0.2; /* of the largest rise that anyone had */

/* Weighted sums over the symptom's points. An interval without a row adds nothing to them. */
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
    struct task *task;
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
    const struct symptom *symptom;
    const struct subject *victim;
    double least_correlation;
    int misses; /* the event; -1 if only CPU time matters */
    int wait;
    struct map processes;
    struct map names;
    struct sums weights; /* the sums of the constant 1 */
    struct sums badness;
    double largest[CAUSES]; /* the largest rise that anyone had */
};

static void add_value(struct sums *sums, const struct symptom *symptom, size_t index, double value)
{
    const struct point *point = &symptom->points[index];
    double weighted = point->weight * value;
    sums->all += weighted;
    sums->squares += weighted * value;
    sums->products += weighted * point->badness;
    sums->bad += point->bad ? weighted : 0;
    if (index < symptom->onset && index + EDGE_POINTS >= symptom->onset && !point->bad)
        sums->before += weighted;
    if (index >= symptom->onset && index < symptom->onset + EDGE_POINTS && point->bad)
        sums->after += weighted;
}

static void move_on(const struct court *court, struct candidate *candidate, size_t point)
{
    for (int i = 0; point != candidate->point && i < MEASURES; i++) {
        add_value(&candidate->sums[i], court->symptom, candidate->point, candidate->pending[i]);
        candidate->pending[i] = 0;
    }
    candidate->point = point;
}

static void add_row(const struct court *court, struct candidate *candidate, const struct row *row,
                    size_t point)
{
    double duration = court->symptom->points[point].weight;
    move_on(court, candidate, point);
    candidate->task = row->task;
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
    if (!candidate && (candidate = calloc(1, sizeof *candidate)) && !map_put(map, key, candidate)) {
        free(candidate);
        return NULL;
    }
    return candidate;
}

static bool is_victim(const struct subject *victim, const struct row *row)
{
    return subject_has(victim, row) ||
           (victim->grouping == GROUP_THREAD && row->task->id == task_process(victim->task)->id);
}

static bool hear_processes(struct court *court, const struct sample *sample, size_t point)
{
    for (size_t i = 0; i < sample->processes.length; i++) {
        const struct row *row = rows_at(&sample->processes, i);
        struct candidate *name = candidate_of(&court->names, row->task->name_hash);
        if (name && is_victim(court->victim, row)) {
            name->has_victim = true;
            continue;
        }
        struct candidate *process = candidate_of(&court->processes, row->task->id);
        if (!name || !process)
            return false;
        name->processes += process->namesakes != name;
        process->namesakes = name;
        add_row(court, process, row, point);
    }
    return true;
}

static bool hear(struct court *court, const struct sample *sample, size_t point)
{
    add_value(&court->weights, court->symptom, point, 1);
    add_value(&court->badness, court->symptom, point, court->symptom->points[point].badness);
    size_t cursor = 0;
    for (const struct row *part; (part = grouping_next_row(GROUP_COMMAND, sample, &cursor));) {
        struct candidate *name = candidate_of(&court->names, part->task->name_hash);
        if (!name)
            return false;
        add_row(court, name, part, point);
    }
    return hear_processes(court, sample, point);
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

/* Gives it a verdict if it rose with the symptom throughout, and at the onset in particular. */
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
        .subject = {.task = candidate->task,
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

static void rank(struct inquiry *inquiry, const struct suspect *suspect)
{
    size_t at = inquiry->length;
    while (at > 0 && inquiry->suspects[at - 1].correlation < suspect->correlation)
        at--;
    if (at == SUSPECTS_MAX)
        return;
    inquiry->length = MIN(inquiry->length + 1, (size_t)SUSPECTS_MAX);
    memmove(&inquiry->suspects[at + 1], &inquiry->suspects[at],
            (inquiry->length - 1 - at) * sizeof *suspect);
    inquiry->suspects[at] = *suspect;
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

static void rank_all(struct inquiry *inquiry, const struct court *court,
                     const struct map *candidates)
{
    for (size_t i = 0; i < candidates->capacity; i++) {
        const struct candidate *candidate = candidates->slots[i].value;
        if (!candidate || !is_strong(court, &candidate->verdict))
            continue;
        const struct candidate *name = candidate->namesakes ? candidate->namesakes : candidate;
        bool as_name = is_strong(court, &name->verdict) && is_better_as_name(name);
        if (as_name == (name == candidate))
            rank(inquiry, &candidate->verdict);
    }
}

/* Makes the suspects' tasks the inquiry's own. */
static bool hold_tasks(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->length; i++) {
        struct subject *subject = &inquiry->suspects[i].subject;
        subject->task = subject->grouping == GROUP_COMMAND
                            ? grouping_new_task(GROUP_COMMAND, subject->task)
                            : task_retain(subject->task);
        if (!subject->task) {
            inquiry->length = i;
            return false;
        }
    }
    return true;
}

static bool find_suspects(struct inquiry *inquiry, const struct subject *victim,
                          const struct model *model, double correlation)
{
    const struct symptom *symptom = &inquiry->symptom;
    int misses = symptom->kind == SYMPTOM_IPC ? run_find_event(model->run, "cache_misses") : -1;
    struct court court = {symptom, victim, correlation, .misses = misses,
                          .wait = run_find_event(model->run, "wait_time")};
    bool room = true;
    for (size_t i = 0; room && i < symptom->length; i++)
        room = hear(&court, ring_at(&model->ring, symptom->points[i].age), i);
    if (room) {
        judge_all(&court, &court.processes);
        judge_all(&court, &court.names);
        rank_all(inquiry, &court, &court.processes);
        rank_all(inquiry, &court, &court.names);
    }
    map_free(&court.processes, free);
    map_free(&court.names, free);
    return hold_tasks(inquiry) && room;
}

bool inquiry_run(struct inquiry *inquiry, const struct subject *victim, const struct model *model)
{
    struct symptom *symptom = &inquiry->symptom;
    inquiry_clear(inquiry);
    symptom_find(symptom, SYMPTOM_IPC, victim, model);
    if (!symptom->found) {
        inquiry->ipc_steady = symptom->judged;
        symptom_find(symptom, SYMPTOM_WAIT, victim, model);
    }
    if (!symptom->found)
        return true;
    if (!find_suspects(inquiry, victim, model, least_correlation))
        return false;
    /* The other episodes may have had other causes. */
    return inquiry->length > 0 || !symptom_isolate(symptom) ||
           find_suspects(inquiry, victim, model, least_for_one_episode);
}

void inquiry_clear(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->length; i++)
        task_release(inquiry->suspects[i].subject.task);
    inquiry->length = 0;
    inquiry->ipc_steady = inquiry->symptom.judged = inquiry->symptom.found = false;
}
