#include "model/cumulative_counts.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"

#define IDLE_MAX HOUR

static const char other_label[] = "[other]";
static const char unattributed_label[] = "[unattributed]";
static const char self_label[] = "[self]";

/* Two names can read the same once they are cleaned, and must then be one group. */
static void make_label(struct buffer *label, const char *text)
{
    buffer_truncate(label, 0);
    buffer_add(label, *text ? "" : "[unknown]");
    while (*text && label->length + 4 <= LABEL_BYTES_MAX) {
        uint32_t character = unicode_next(&text);
        unicode_add(label, character == '\n' ? character : unicode_visible(character));
    }
}

static void make_group_label(struct buffer *label, enum grouping grouping,
                             const struct entity *group)
{
    const struct grouping_spec *spec = grouping_spec(grouping);
    const char *key = spec->key == spec->title ? NULL : entity_label(group, spec->key);
    make_label(label, key ? key : group->name);
}

static void make_process_label(struct buffer *label, enum grouping grouping,
                               const struct entity *process)
{
    struct entity *group = grouping_new_entity(grouping, process);
    make_group_label(label, grouping, group);
    entity_release(group);
}

static struct cumulative_group *group_of(struct cumulative_counts *cumulative, const char *label)
{
    uint64_t key = text_hash(label);
    struct cumulative_group *group = map_get(&cumulative->by_key, key);
    if (group)
        return group;
    size_t size = sizeof *group + cumulative->events * sizeof group->events[0];
    group = xcalloc(1, size + strlen(label) + 1);
    list_add(&cumulative->groups, group);
    group->label = memcpy((char *)group + size, label, strlen(label));
    group->key = key;
    map_put(&cumulative->by_key, key, group);
    return group;
}

static bool is_named_group(const char *label)
{
    return strcmp(label, other_label) != 0 && strcmp(label, unattributed_label) != 0;
}

static bool is_named_runner(const char *label)
{
    return strcmp(label, other_label) != 0 && strcmp(label, self_label) != 0;
}

/*
 * The fuller a table is, the more time a new name must have. So a flood of idle names cannot keep
 * busy ones out.
 */
static bool admits(const struct cumulative_counts *cumulative, size_t used, uint64_t time,
                   int64_t duration)
{
    double cpu = (double)time / (double)MAX(duration, 1);
    size_t quarters = cpu >= 0.1 ? 4 : cpu >= 0.01 ? 3 : 2;
    return 4 * used < quarters * cumulative->limit;
}

static void add_counts(struct cumulative_counts *cumulative, const char *label,
                       const struct count *counts)
{
    struct cumulative_group *group = group_of(cumulative, label);
    for (size_t i = 0; i < cumulative->events; i++) {
        group->events[i].count += counts[i].value;
        if (counts[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL))
            group->events[i].uncounted += counts[EVENT_TASK_CLOCK].value;
        if (quality_known(counts[i].quality))
            event_mask_add(&group->known, i);
        group->last_active = cumulative->elapsed;
    }
}

static struct cumulative_runner *find_runner(const struct cumulative_group *group,
                                             const char *label)
{
    for (size_t i = 0; i < group->runners.length; i++)
        if (strcmp(((struct cumulative_runner *)group->runners.items[i])->label, label) == 0)
            return group->runners.items[i];
    return NULL;
}

static struct cumulative_runner *runner_of(struct cumulative_counts *cumulative,
                                           struct cumulative_group *group, const char *label)
{
    struct cumulative_runner *runner = find_runner(group, label);
    if (runner)
        return runner;
    runner = xcalloc(1, sizeof *runner + strlen(label) + 1);
    list_add(&group->runners, runner);
    memcpy(runner->label, label, strlen(label));
    cumulative->named_runners += is_named_runner(label);
    return runner;
}

/* Any two groups delay each other briefly, so a new runner must take 1% of the interval. */
static void add_wait(struct cumulative_counts *cumulative, const char *waiter, const char *runner,
                     uint64_t time, int64_t duration)
{
    struct cumulative_group *group = map_get(&cumulative->by_key, text_hash(waiter));
    group = group ? group : group_of(cumulative, other_label);
    bool admitted = is_named_runner(runner) &&
                    (find_runner(group, runner) ||
                     (time >= (uint64_t)duration / 100 &&
                      admits(cumulative, cumulative->named_runners, time, duration)));
    const char *label = strcmp(waiter, runner) == 0 ? self_label : admitted ? runner : other_label;
    struct cumulative_runner *sum = runner_of(cumulative, group, label);
    sum->time += time;
    sum->last_active = cumulative->elapsed;
}

/* The waits between the processes of two groups. */
struct group_wait {
    struct buffer waiter;
    struct buffer runner;
    uint64_t time;
};

/* The pairs of processes are summed by group first, since a compile has many short processes. */
static void add_contention(struct cumulative_counts *cumulative, const struct result *result)
{
    const struct contention *contention = &result->snapshot->contention;
    enum grouping grouping = result->grouping;
    struct group_wait *waits = xcalloc(contention->length, sizeof *waits);
    struct map indexes = {0};
    for (size_t i = 0; i < contention->length; i++) {
        const struct contention_pair *pair = &contention->pairs[i];
        uint64_t key =
            hash_mix(grouping_key(grouping, pair->waiter), grouping_key(grouping, pair->runner));
        struct group_wait *wait = &waits[map_index(&indexes, key, indexes.length)];
        if (!wait->waiter.data) {
            make_process_label(&wait->waiter, grouping, pair->waiter);
            make_process_label(&wait->runner, grouping, pair->runner);
        }
        wait->time += pair->time;
    }
    for (struct group_wait *wait = waits; wait < waits + indexes.length; wait++) {
        add_wait(cumulative, wait->waiter.data, wait->runner.data, wait->time,
                 result->snapshot->duration);
        buffer_free(&wait->waiter);
        buffer_free(&wait->runner);
    }
    cumulative->measures_contention |= contention->measured;
    map_free(&indexes, NULL);
    free(waits);
}

static void add_machine(struct cumulative_counts *cumulative, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->machine.length; i++)
        cpu_ticks_add(&cumulative->machine, &snapshot->machine.cpus[i]);
    for (size_t i = 0; i < snapshot->interrupts.length; i++) {
        const struct count *counts = rows_at(&snapshot->interrupts, i)->counts;
        for (size_t event = 0; event < cumulative->events; event++) {
            cumulative->interrupts[event] += counts[event].value;
            if (quality_known(counts[event].quality))
                event_mask_add(&cumulative->interrupts_known, event);
        }
    }
}

/* Removes the group's named runners that were last active by the elapsed time `until`. */
static void remove_runners(struct cumulative_counts *cumulative, struct cumulative_group *group,
                           int64_t until)
{
    size_t kept = 0;
    for (size_t i = 0; i < group->runners.length; i++) {
        struct cumulative_runner *runner = group->runners.items[i];
        if (runner->last_active > until || !is_named_runner(runner->label)) {
            group->runners.items[kept++] = runner;
            continue;
        }
        cumulative->named_runners--;
        free(runner);
    }
    group->runners.length = kept;
}

static void free_group(struct cumulative_counts *cumulative, struct cumulative_group *group)
{
    remove_runners(cumulative, group, INT64_MAX);
    for (size_t i = 0; i < group->runners.length; i++)
        free(group->runners.items[i]);
    list_free(&group->runners);
    free(group);
}

/* The counts of a removed group are not moved to "[other]", where they would look like new work. */
static void remove_idle_groups(struct cumulative_counts *cumulative)
{
    struct list *groups = &cumulative->groups;
    size_t kept = 0;
    for (size_t i = 0; i < groups->length; i++) {
        struct cumulative_group *group = groups->items[i];
        if (cumulative->elapsed - group->last_active < IDLE_MAX ||
            2 * cumulative->named_groups < cumulative->limit || !is_named_group(group->label)) {
            groups->items[kept++] = group;
            continue;
        }
        map_remove(&cumulative->by_key, group->key);
        cumulative->named_groups--;
        free_group(cumulative, group);
    }
    groups->length = kept;
}

void cumulative_counts_add(struct cumulative_counts *cumulative, const struct result *result)
{
    const struct snapshot *snapshot = result->snapshot;
    struct buffer label = {0};

    cumulative->elapsed += snapshot->duration;
    cumulative->intervals++;
    for (size_t i = 0; i < cumulative->events; i++)
        cumulative->incomplete[i] +=
            (snapshot->total[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL)) != 0;
    cumulative->own_time += snapshot->cost.cpu_time;
    losses_add(&cumulative->lost, &snapshot->lost);
    cumulative->latest = (struct coverage){0};
    coverage_add(&cumulative->latest, snapshot);
    coverage_add(&cumulative->coverage, snapshot);
    for (size_t i = 0; i < result->length; i++) {
        const struct row *row = result->entries[i].row;
        make_group_label(&label, result->grouping, row->entity);

        bool known =
            map_get(&cumulative->by_key, text_hash(label.data)) || !is_named_group(label.data);
        bool admitted = !known && admits(cumulative, cumulative->named_groups,
                                         row->counts[EVENT_TASK_CLOCK].value, snapshot->duration);
        cumulative->named_groups += admitted;
        add_counts(cumulative, known || admitted ? label.data : other_label, row->counts);
    }
    add_counts(cumulative, unattributed_label, result->unattributed);
    buffer_free(&label);
    add_contention(cumulative, result);
    add_machine(cumulative, snapshot);
    for (size_t i = 0;
         i < cumulative->groups.length && 2 * cumulative->named_runners >= cumulative->limit; i++)
        remove_runners(cumulative, cumulative->groups.items[i], cumulative->elapsed - IDLE_MAX);
    if (2 * cumulative->named_groups >= cumulative->limit)
        remove_idle_groups(cumulative);
}

void cumulative_counts_free(struct cumulative_counts *cumulative)
{
    for (size_t i = 0; i < cumulative->groups.length; i++)
        free_group(cumulative, cumulative->groups.items[i]);
    list_free(&cumulative->groups);
    map_free(&cumulative->by_key, NULL);
}
