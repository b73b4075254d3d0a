#include "analysis/slowdown.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"

enum { LEAST_OF_EACH = 3, NO_BLIP = 5, LONGEST_REST = 10, WINDOW_BEFORE = 90, WINDOW_AFTER = 30 };

static const double least_ipc_fall = 0.15;
static const double least_share_rise = 0.1;

/* From the instructions and the cycles, or from the wait and the CPU time. */
static bool measure(enum symptom_kind kind, const struct count *counts, int top, int bottom,
                    struct point *point)
{
    if (!quality_known(counts[top].quality | counts[bottom].quality))
        return false;
    point->quality = counts[top].quality | counts[bottom].quality;
    double above = (double)counts[top].value;
    double below = (double)counts[bottom].value;
    double active = (double)counts[EVENT_TASK_CLOCK].value + (kind == SYMPTOM_WAIT ? above : 0);
    if (active < LEAST_ACTIVITY * point->weight || (kind == SYMPTOM_IPC && below <= 0))
        return false;
    /* A share, since a task that is given more work also waits for longer. */
    point->badness = kind == SYMPTOM_IPC ? -above / below : above / active;
    point->shown = kind == SYMPTOM_IPC ? above / below : 100 * above / point->weight;
    return true;
}

static int by_badness(const void *a, const void *b)
{
    return COMPARE(((const struct point *)a)->badness, ((const struct point *)b)->badness);
}

/* Splits the points in two where that explains most of their variance (Otsu's method). */
static void split(struct symptom *symptom)
{
    struct point sorted[SYMPTOM_INTERVALS_MAX];
    memcpy(sorted, symptom->points, symptom->length * sizeof sorted[0]);
    qsort(sorted, symptom->length, sizeof sorted[0], by_badness);
    double weight = 0;
    double sum = 0;
    for (size_t i = 0; i < symptom->length; i++) {
        weight += sorted[i].weight;
        sum += sorted[i].weight * sorted[i].badness;
    }
    double low_weight = 0;
    double low_sum = 0;
    double best = 0;
    double threshold = sorted[symptom->length - 1].badness;
    for (size_t i = 0; i + LEAST_OF_EACH < symptom->length; i++) {
        low_weight += sorted[i].weight;
        low_sum += sorted[i].weight * sorted[i].badness;
        double apart = (sum - low_sum) / (weight - low_weight) - low_sum / low_weight;
        double explained = low_weight * (weight - low_weight) * apart * apart;
        if (i + 1 >= LEAST_OF_EACH && explained > best) {
            best = explained;
            threshold = sorted[i].badness;
        }
    }
    for (size_t i = 0; i < symptom->length; i++)
        symptom->points[i].bad = symptom->points[i].badness > threshold;
}

/*
 * Moves `onset` and `end` to the episode before `onset`: a run of bad points, which one good point
 * does not end, though a long rest does. Returns false if there is none whose start can be seen.
 */
static bool earlier_episode(struct symptom *symptom)
{
    const struct point *points = symptom->points;
    size_t at = symptom->onset;
    while (at > 0 && !points[at - 1].bad)
        at--;
    if (at-- == 0)
        return false;
    symptom->end = at;
    while (at > 0 && (points[at - 1].bad || (at > 1 && points[at - 2].bad)) &&
           points[at - 1].age - points[at].age <= LONGEST_REST)
        at--;
    symptom->onset = at;
    return at >= LEAST_OF_EACH;
}

/* The latest episode, but a blip does not hide a longer one before it. */
static bool find_episode(struct symptom *symptom)
{
    size_t longest = 0;
    for (symptom->onset = symptom->length; earlier_episode(symptom);)
        longest = MAX(longest, symptom->end + 1 - symptom->onset);
    size_t least = MAX(MIN((longest + 1) / 2, (size_t)NO_BLIP), (size_t)2);
    for (symptom->onset = symptom->length; earlier_episode(symptom);) {
        if (symptom->end + 1 - symptom->onset < least)
            continue;
        size_t first = symptom->onset - MIN(symptom->onset, (size_t)WINDOW_BEFORE);
        symptom->length = MIN(symptom->length, symptom->end + 1 + WINDOW_AFTER) - first;
        symptom->onset -= first;
        symptom->end -= first;
        memmove(symptom->points, symptom->points + first, symptom->length * sizeof(struct point));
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

static struct means means_of(const struct symptom *symptom, size_t first, size_t last, bool bad)
{
    struct means means = {0};
    for (const struct point *at = symptom->points + first; at <= symptom->points + last; at++) {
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

static bool is_marked(struct symptom *symptom)
{
    struct means good = means_of(symptom, 0, symptom->length - 1, false);
    struct means bad = means_of(symptom, symptom->onset, symptom->end, true);
    symptom->usual = good.shown;
    symptom->during = bad.shown;
    if (good.points < LEAST_OF_EACH ||
        means_of(symptom, 0, symptom->length - 1, true).points < LEAST_OF_EACH)
        return false;
    if (symptom->kind == SYMPTOM_IPC)
        return bad.shown.number <= (1 - least_ipc_fall) * good.shown.number;
    return bad.badness >= good.badness + least_share_rise &&
           bad.shown.number >= good.shown.number + 100 * LEAST_ACTIVITY;
}

static void gather_points(struct symptom *symptom, const struct subject *subject,
                          const struct model *model)
{
    bool ipc = symptom->kind == SYMPTOM_IPC;
    int top = run_find_event(model->run, ipc ? "instructions" : "wait_time");
    int bottom = ipc ? run_find_event(model->run, "cycles") : EVENT_TASK_CLOCK;
    symptom->length = 0;
    if (top < 0 || bottom < 0)
        return;
    for (size_t age = MIN(model->ring.length, (size_t)SYMPTOM_INTERVALS_MAX); age-- > 0;) {
        const struct sample *sample = ring_at(&model->ring, age);
        struct work work;
        struct point *point = &symptom->points[symptom->length];
        *point = (struct point){.age = age, .weight = (double)MAX(sample->duration, 1)};
        subject_work(subject, model->run, sample, &work);
        symptom->length += measure(symptom->kind, work.counts, top, bottom, point);
    }
}

void symptom_find(struct symptom *symptom, enum symptom_kind kind, const struct subject *subject,
                  const struct model *model)
{
    symptom->kind = kind;
    gather_points(symptom, subject, model);
    symptom->judged = symptom->length >= SYMPTOM_INTERVALS_LEAST;
    if (symptom->judged)
        split(symptom);
    symptom->found = symptom->judged && find_episode(symptom) && is_marked(symptom);
}

bool symptom_isolate(struct symptom *symptom)
{
    size_t onset = symptom->onset;
    size_t end = symptom->end;
    size_t kept = 0;
    for (size_t i = 0; i < symptom->length; i++) {
        if (!symptom->points[i].bad || (i >= onset && i <= end)) {
            symptom->points[kept++] = symptom->points[i];
        } else if (i < onset) {
            symptom->onset--;
            symptom->end--;
        }
    }
    bool any = kept < symptom->length;
    symptom->length = kept;
    return any;
}
