#include "model/cumulative_counts.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/unicode.h"

#define IDLE_MAX HOUR

static const char rest_label[] = "[other]";
static const char unattributed_label[] = "[unattributed]";

/* Two names may read the same, and must then be one dial. */
static void make_label(struct buffer *label, const char *text)
{
    buffer_truncate(label, 0);
    buffer_add(label, *text ? "" : "[unknown]");
    while (*text && label->length + 4 <= LABEL_BYTES_MAX && !label->failed) {
        uint32_t character = unicode_next(&text);
        unicode_add(label, character == '\n' ? character : unicode_visible(character));
    }
}

static struct dial *dial_of(struct odometer *odometer, const char *label)
{
    uint64_t key = text_hash(label);
    struct dial *dial = map_get(&odometer->by_key, key);
    if (dial)
        return dial;
    size_t size = sizeof *dial + odometer->events * sizeof dial->events[0];
    dial = calloc(1, size + strlen(label) + 1);
    if (!dial || !list_add(&odometer->dials, dial)) {
        free(dial);
        return NULL;
    }
    dial->label = memcpy((char *)dial + size, label, strlen(label));
    dial->key = key;
    return map_put(&odometer->by_key, key, dial) ? dial : NULL;
}

static bool is_group(const char *label)
{
    return strcmp(label, rest_label) != 0 && strcmp(label, unattributed_label) != 0;
}

/* The fuller it is, the busier a newcomer must be. So a flood of names leaves room for those. */
static bool admits(const struct odometer *odometer, const struct row *row, int64_t duration)
{
    double cpu = (double)row->counts[EVENT_TASK_CLOCK].value / (double)MAX(duration, 1);
    size_t quarters = cpu >= 0.1 ? 4 : cpu >= 0.01 ? 3 : 2;
    return 4 * odometer->groups < quarters * odometer->limit;
}

static bool turn(struct odometer *odometer, const char *label, const struct count *counts)
{
    struct dial *dial = dial_of(odometer, label);
    for (size_t i = 0; dial && i < odometer->events; i++) {
        dial->events[i].count += counts[i].value;
        if (counts[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL))
            dial->events[i].uncounted += counts[EVENT_TASK_CLOCK].value;
        dial->known |= quality_known(counts[i].quality) ? EVENT_BIT(i) : 0;
        dial->moved = odometer->elapsed;
    }
    return dial != NULL;
}

/* Their counts do not pass to the rest, where they would look like new work. */
static void retire_idle(struct odometer *odometer)
{
    struct list *dials = &odometer->dials;
    size_t kept = 0;
    for (size_t i = 0; i < dials->length; i++) {
        struct dial *dial = dials->items[i];
        if (odometer->elapsed - dial->moved < IDLE_MAX || 2 * odometer->groups < odometer->limit ||
            !is_group(dial->label)) {
            dials->items[kept++] = dial;
            continue;
        }
        map_remove(&odometer->by_key, dial->key);
        odometer->groups--;
        free(dial);
    }
    dials->length = kept;
}

bool odometer_add(struct odometer *odometer, const struct result *result)
{
    const struct sample *sample = result->sample;
    struct buffer label = {0};
    bool room = true;
    odometer->elapsed += sample->duration;
    odometer->intervals++;
    for (size_t i = 0; i < odometer->events; i++)
        odometer->incomplete[i] +=
            (sample->total[i].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL)) != 0;
    odometer->own_time += sample->cost.cpu_time;
    losses_add(&odometer->lost, &sample->lost);
    odometer->latest = (struct worths){0};
    worths_add(&odometer->latest, sample);
    worths_add(&odometer->worths, sample);
    for (size_t i = 0; room && i < result->length; i++) {
        const struct row *row = result->entries[i].row;
        make_label(&label, result->grouping == GROUP_CGROUP ? row->task->cgroup : row->task->name);
        if (label.failed)
            break;
        bool known = map_get(&odometer->by_key, text_hash(label.data)) || !is_group(label.data);
        bool admitted = !known && admits(odometer, row, sample->duration);
        odometer->groups += admitted;
        room = turn(odometer, known || admitted ? label.data : rest_label, row->counts);
    }
    room = room && !label.failed && turn(odometer, unattributed_label, result->unattributed);
    buffer_free(&label);
    if (2 * odometer->groups >= odometer->limit)
        retire_idle(odometer);
    return room;
}

void odometer_free(struct odometer *odometer)
{
    for (size_t i = 0; i < odometer->dials.length; i++)
        free(odometer->dials.items[i]);
    list_free(&odometer->dials);
    map_free(&odometer->by_key, NULL);
}
