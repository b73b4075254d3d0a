#include "analysis/incidents.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Slowdowns of one cause are one incident if no more than this many intervals lie between them. */
enum { PAUSE_INTERVALS_MAX = 3 };

/* Without a known cause, a fall must be this share of the usual figure to be an incident. */
static const double least_unexplained_fall = 0.25;

/* To be an incident, a slowdown must cost this share of a CPU, or else a second in all. */
static const double least_lost_cpus = 0.1;

/* Negative if the periods are apart. */
static int64_t overlap_of(const struct slowdown_entry *entry, struct period period)
{
    return MIN(entry->end, period.end) - MAX(entry->start, period.start);
}

static const struct entity *culprit_of(const struct slowdown_entry *entry)
{
    return entry->suspect_count > 0 ? entry->suspects[0].target.entity : NULL;
}

static bool is_same_program(const struct entity *a, const struct entity *b)
{
    return grouping_key(GROUP_PROGRAM, entity_process(a)) ==
           grouping_key(GROUP_PROGRAM, entity_process(b));
}

bool slowdowns_share_cause(const struct slowdown_entry *a, const struct slowdown_entry *b)
{
    if (a->cause.kind != b->cause.kind)
        return false;
    if (a->quota.cgroup && b->quota.cgroup)
        return strcmp(a->quota.cgroup, b->quota.cgroup) == 0;
    return !culprit_of(a) || !culprit_of(b) || is_same_program(culprit_of(a), culprit_of(b));
}

/*
 * A server's workers and clients take each other's CPUs all the time. So where a program was
 * searched as a whole, one of its tasks counts only if it alone suffered, and from something new.
 */
static bool is_left_to_program(const struct slowdown_list *list, const struct slowdown_entry *entry)
{
    const struct target *program = entry->program;
    if (!program)
        return false;
    for (size_t i = 0; i < list->length; i++)
        if (list->items[i].victim == program &&
            overlap_of(&list->items[i], (struct period){entry->start, entry->end}) > 0)
            return true;
    return entry->cause.kind == CAUSE_UNKNOWN ||
           (culprit_of(entry) && (is_same_program(culprit_of(entry), program->entity) ||
                                  !has_tripled(entry->suspects[0].activity)));
}

/* A quota that throttles all day must not absorb each short slowdown of that day. */
static bool belongs(const struct slowdown_entry *entry, const struct incident *incident)
{
    int64_t overlap = overlap_of(entry, incident->period);
    int64_t length = entry->end - entry->start;
    int64_t of_incident = incident->period.end - incident->period.start;
    const struct slowdown_entry *explained = incident->explained;
    if (slowdowns_share_cause(entry, explained))
        return overlap >= -PAUSE_INTERVALS_MAX * entry->interval;
    bool may_be_one = entry->cause.kind == explained->cause.kind ||
                      (entry->cause.kind == CAUSE_UNKNOWN && !explained->without_onset);
    return 2 * overlap >= (may_be_one ? MIN(length, of_incident) : MAX(length, of_incident));
}

static void join(struct incident *incident, struct slowdown_entry *entry)
{
    incident->period.start = MIN(incident->period.start, entry->start);
    incident->period.end = MAX(incident->period.end, entry->end);
    incident->ongoing |= entry->ongoing;
    incident->lost += entry->lost;
    list_add(&incident->slowdowns, entry);
}

/* A client and its server that are pushed onto one CPU blame each other, which explains little. */
static int rank_cause(const struct incident *incident, const struct slowdown_entry *entry)
{
    enum { UNKNOWN, OF_A_VICTIM, OF_OTHERS };
    const struct entity *culprit = culprit_of(entry);
    for (size_t i = 0; culprit && i < incident->slowdowns.length; i++) {
        const struct slowdown_entry *other = incident->slowdowns.items[i];
        if (is_same_program(other->victim->entity, culprit))
            return OF_A_VICTIM;
    }
    return entry->cause.kind == CAUSE_UNKNOWN ? UNKNOWN : OF_OTHERS;
}

static int worst_slowdown_first(const void *left, const void *right)
{
    const struct slowdown_entry *a = *(struct slowdown_entry *const *)left;
    const struct slowdown_entry *b = *(struct slowdown_entry *const *)right;
    return a->lost != b->lost ? COMPARE(b->lost, a->lost) : COMPARE(a, b);
}

static int worst_incident_first(const void *left, const void *right)
{
    const struct incident *a = left;
    const struct incident *b = right;
    return a->lost != b->lost ? COMPARE(b->lost, a->lost) : COMPARE(a->explained, b->explained);
}

/* An incident grows as slowdowns join it, so it takes them until none is left that belongs. */
static struct incident gather(struct list *left, const struct slowdown_entry *first)
{
    struct incident incident = {{first->start, first->end}, .explained = first};
    for (size_t i = 0; i < left->length;) {
        struct slowdown_entry *entry = left->items[i];
        if (entry && (entry == first || belongs(entry, &incident))) {
            join(&incident, entry);
            left->items[i] = NULL;
            i = 0;
        } else {
            i++;
        }
    }
    qsort(incident.slowdowns.items, incident.slowdowns.length, sizeof(void *),
          worst_slowdown_first);
    for (size_t i = 0; i < incident.slowdowns.length; i++)
        if (rank_cause(&incident, incident.slowdowns.items[i]) >
            rank_cause(&incident, incident.explained))
            incident.explained = incident.slowdowns.items[i];
    return incident;
}

static bool is_slight(const struct slowdown_entry *entry)
{
    return entry->lost < fmin(least_lost_cpus * (double)(entry->end - entry->start), SECOND) ||
           (entry->cause.kind == CAUSE_UNKNOWN &&
            -rise_of(entry->judged) < least_unexplained_fall * entry->judged.usual.number);
}

struct incidents incidents_find(const struct slowdown_list *slowdowns)
{
    struct incidents incidents = {0};
    struct list left = {0};
    for (size_t i = 0; i < slowdowns->length; i++)
        if (!is_left_to_program(slowdowns, &slowdowns->items[i]))
            list_add(&left, &slowdowns->items[i]);
    if (left.length == 0)
        return incidents;
    qsort(left.items, left.length, sizeof *left.items, worst_slowdown_first);
    incidents.items = xcalloc(left.length, sizeof *incidents.items);
    for (size_t i = 0; i < left.length; i++)
        if (left.items[i] && !is_slight(left.items[i]))
            incidents.items[incidents.length++] = gather(&left, left.items[i]);
    list_free(&left);
    qsort(incidents.items, incidents.length, sizeof *incidents.items, worst_incident_first);
    return incidents;
}

bool incident_has_new_victim(const struct incident *incident, size_t index)
{
    const struct slowdown_entry *entry = incident->slowdowns.items[index];
    for (size_t i = 0; i < index; i++)
        if (((const struct slowdown_entry *)incident->slowdowns.items[i])->victim == entry->victim)
            return false;
    return true;
}

void incidents_free(struct incidents *incidents)
{
    for (size_t i = 0; i < incidents->length; i++)
        list_free(&incidents->items[i].slowdowns);
    free(incidents->items);
    *incidents = (struct incidents){0};
}
