#include "model/cumulative_counts.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"

#define IDLE_MAX HOUR

static const char other_label[] = "[other]";
static const char unattributed_label[] = "[unattributed]";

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

/*
 * The fuller the table is, the busier a new group must be. So a flood of idle names cannot keep
 * busy groups out.
 */
static bool admits(const struct cumulative_counts *cumulative, const struct row *row,
                   int64_t duration)
{
    double cpu = (double)row->counts[EVENT_TASK_CLOCK].value / (double)MAX(duration, 1);
    size_t quarters = cpu >= 0.1 ? 4 : cpu >= 0.01 ? 3 : 2;
    return 4 * cumulative->named_groups < quarters * cumulative->limit;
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
        free(group);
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
        const char *key = entity_label(row->entity, grouping_spec(result->grouping)->key);
        make_label(&label, key ? key : row->entity->name);

        bool known =
            map_get(&cumulative->by_key, text_hash(label.data)) || !is_named_group(label.data);
        bool admitted = !known && admits(cumulative, row, snapshot->duration);
        cumulative->named_groups += admitted;
        add_counts(cumulative, known || admitted ? label.data : other_label, row->counts);
    }
    add_counts(cumulative, unattributed_label, result->unattributed);
    buffer_free(&label);
    if (2 * cumulative->named_groups >= cumulative->limit)
        remove_idle_groups(cumulative);
}

void cumulative_counts_free(struct cumulative_counts *cumulative)
{
    for (size_t i = 0; i < cumulative->groups.length; i++)
        free(cumulative->groups.items[i]);
    list_free(&cumulative->groups);
    map_free(&cumulative->by_key, NULL);
}
