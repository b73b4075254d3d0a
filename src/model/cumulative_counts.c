#include "model/cumulative_counts.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"

#define IDLE_MAX HOUR

static const char rest_label[] = "[other]";
static const char unattributed_label[] = "[unattributed]";

/* Two names may read the same, and must then be one group. */
static void make_label(struct buffer *label, const char *text)
{
    buffer_truncate(label, 0);
    buffer_add(label, *text ? "" : "[unknown]");
    while (*text && label->length + 4 <= LABEL_BYTES_MAX && !label->failed) {
        uint32_t character = unicode_next(&text);
        unicode_add(label, character == '\n' ? character : unicode_visible(character));
    }
}

static struct cumulative_group *dial_of(struct cumulative_counts *cumulative, const char *label)
{
    uint64_t key = text_hash(label);
    struct cumulative_group *group = map_get(&cumulative->by_key, key);
    if (group)
        return group;
    size_t size = sizeof *group + cumulative->events * sizeof group->events[0];
    group = xcalloc(1, size + strlen(label) + 1);
    if (!group || !list_add(&cumulative->groups, group)) {
        free(group);
        return NULL;
    }
    group->label = memcpy((char *)group + size, label, strlen(label));
    group->key = key;
    return map_put(&cumulative->by_key, key, group) ? group : NULL;
}

static bool is_group(const char *label)
{
    return strcmp(label, rest_label) != 0 && strcmp(label, unattributed_label) != 0;
}

/* The fuller it is, the busier a newcomer must be. So a flood of names leaves room for those. */
static bool admits(const struct cumulative_counts *cumulative, const struct row *row,
                   int64_t duration)
{
    double cpu = (double)row->counts[EVENT_TASK_CLOCK].value / (double)MAX(duration, 1);
    size_t quarters = cpu >= 0.1 ? 4 : cpu >= 0.01 ? 3 : 2;
    return 4 * cumulative->named_groups < quarters * cumulative->limit;
}

static bool turn(struct cumulative_counts *cumulative, const char *label,
                 const struct count *counts)
{
    struct cumulative_group *group = dial_of(cumulative, label);
    for (size_t i = 0; group && i < cumulative->events; i++) {
        group->events[i].count += counts[i].value;
        if (counts[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL))
            group->events[i].uncounted += counts[EVENT_TASK_CLOCK].value;
        if (quality_known(counts[i].quality))
            event_mask_add(&group->known, i);
        group->moved = cumulative->elapsed;
    }
    return group != NULL;
}

/* Their counts do not pass to the rest, where they would look like new work. */
static void retire_idle(struct cumulative_counts *cumulative)
{
    struct list *groups = &cumulative->groups;
    size_t kept = 0;
    for (size_t i = 0; i < groups->length; i++) {
        struct cumulative_group *group = groups->items[i];
        if (cumulative->elapsed - group->moved < IDLE_MAX ||
            2 * cumulative->named_groups < cumulative->limit || !is_group(group->label)) {
            groups->items[kept++] = group;
            continue;
        }
        map_remove(&cumulative->by_key, group->key);
        cumulative->named_groups--;
        free(group);
    }
    groups->length = kept;
}

bool cumulative_counts_add(struct cumulative_counts *cumulative, const struct result *result)
{
    const struct snapshot *snapshot = result->snapshot;
    struct buffer label = {0};
    bool room = true;
    cumulative->elapsed += snapshot->duration;
    cumulative->intervals++;
    for (size_t i = 0; i < cumulative->events; i++)
        cumulative->incomplete[i] +=
            (snapshot->total[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL)) != 0;
    cumulative->own_time += snapshot->cost.cpu_time;
    losses_add(&cumulative->lost, &snapshot->lost);
    cumulative->latest = (struct coverage){0};
    coverage_add(&cumulative->latest, snapshot);
    coverage_add(&cumulative->coverage_by_event, snapshot);
    for (size_t i = 0; room && i < result->length; i++) {
        const struct row *row = result->entries[i].row;
        const char *key = entity_label(row->entity, grouping_spec(result->grouping)->key);
        make_label(&label, key ? key : row->entity->name);
        if (label.failed)
            break;
        bool known = map_get(&cumulative->by_key, text_hash(label.data)) || !is_group(label.data);
        bool admitted = !known && admits(cumulative, row, snapshot->duration);
        cumulative->named_groups += admitted;
        room = turn(cumulative, known || admitted ? label.data : rest_label, row->counts);
    }
    room = room && !label.failed && turn(cumulative, unattributed_label, result->unattributed);
    buffer_free(&label);
    if (2 * cumulative->named_groups >= cumulative->limit)
        retire_idle(cumulative);
    return room;
}

void cumulative_counts_free(struct cumulative_counts *cumulative)
{
    for (size_t i = 0; i < cumulative->groups.length; i++)
        free(cumulative->groups.items[i]);
    list_free(&cumulative->groups);
    map_free(&cumulative->by_key, NULL);
}
