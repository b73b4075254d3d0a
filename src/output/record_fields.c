#include "output/record_fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/text.h"

/* pmctop sets only LC_CTYPE, so printf writes a point in every locale. */
void fields_format_number(char *text, size_t size, double number)
{
    int decimals = number != 0 ? 5 - (int)floor(log10(fabs(number))) : 0;
    text_format(text, size, "%.*f", MAX(MIN(decimals, 15), 0), number);
    if (!strchr(text, '.'))
        return;
    char *last = text + strlen(text) - 1;
    while (*last == '0')
        *last-- = '\0';
    if (*last == '.')
        *last = '\0';
}

static struct field *add(struct fields *fields, const char *name, enum field_type type)
{
    struct field *field = &fields->items[fields->length++];
    *field = (struct field){.name = name, .type = type};
    return field;
}

static void add_text(struct fields *fields, const char *name, const char *text)
{
    add(fields, name, text ? FIELD_TEXT : FIELD_NULL)->text = text;
}

static void add_number(struct fields *fields, const char *name, bool known, int decimals,
                       double number)
{
    struct field *field = add(fields, name, known ? FIELD_NUMBER : FIELD_NULL);
    text_format(field->number, sizeof field->number, "%.*f", decimals, number);
}

static void add_task(struct fields *fields, const struct record *record, const struct line *line,
                     const struct entity *task)
{
    bool known = line->row != NULL;
    add_number(fields, "pid", known, 0, task->pid);
    if (record->result->grouping == GROUP_THREAD)
        add_number(fields, "tid", known, 0, task->tid);
    add_number(fields, "start_time", known, 2, clock_seconds(task->start_time));
    add_number(fields, "ppid", known, 0, task->ppid);
    add_number(fields, "uid", known, 0, task->uid);
    add_text(fields, "user", task->user);
    add_text(fields, "command", known ? task->name : line->label);
    if (record->view->options.cmdline)
        add_text(fields, "cmdline", task->cmdline);
    add_text(fields, "cgroup", known && *task->cgroup ? task->cgroup : NULL);
    struct field *exited = add(fields, "exited", known ? FIELD_NUMBER : FIELD_NULL);
    text_copy(exited->number, sizeof exited->number, known && line->row->exited ? "true" : "false");
}

/* A group has the label that it is keyed by, if that is not its name, and then its name. */
static void add_group(struct fields *fields, const struct grouping_spec *grouping,
                      const struct line *line, const struct entity *group)
{
    bool known = line->row != NULL;
    const char *key = entity_label(group, grouping->key);
    if (grouping->key == LABEL_UID)
        add_number(fields, label_name(grouping->key), known, 0, group->uid);
    else if (grouping->key != grouping->title)
        add_text(fields, label_name(grouping->key), known && *key ? key : NULL);
    add_text(fields, label_name(grouping->title), known ? group->name : line->label);
    add_number(fields, "processes", known, 0, known ? line->row->processes : 0);
}

void fields_of_identity(struct fields *fields, const struct record *record, const struct line *line)
{
    static const struct entity nobody;
    const struct grouping_spec *grouping = grouping_spec(record->result->grouping);
    const struct entity *entity = line->row ? line->row->entity : &nobody;
    fields->length = 0;
    if (grouping->kind == ENTITY_GROUP)
        add_group(fields, grouping, line, entity);
    else if (grouping->kind == ENTITY_CPU)
        add_number(fields, "cpu_id", line->row != NULL, 0, entity->cpu);
    else
        add_task(fields, record, line, entity);
}

struct event_mask fields_events(const struct record *record)
{
    return event_mask_or(event_mask_of(EVENT_TASK_CLOCK), columns_events(&record->view->columns));
}

void fields_of_counts(struct fields *fields, const struct record *record, const struct line *line)
{
    const struct run *run = record->model->run;
    struct event_mask used = fields_events(record);
    fields->length = 0;
    for (size_t i = 0; i < run->event_count; i++) {
        if (!event_mask_has(used, i))
            continue;
        struct count count = line->counts[i];
        struct field *field = add(fields, run->events[i].name,
                                  quality_known(count.quality) ? FIELD_NUMBER : FIELD_NULL);
        text_format(field->number, sizeof field->number, "%" PRIu64, count.value);
        field->quality = count.quality;
    }
}

void fields_of_metrics(struct fields *fields, const struct record *record, const struct line *line)
{
    const struct columns *columns = &record->view->columns;
    fields->length = 0;
    for (size_t i = 0; i < columns->length; i++) {
        const struct column *column = &columns->items[i];
        if (!column_is_number(column))
            continue;
        struct value value = column_cell(column, line, record->result->snapshot->duration).value;
        struct field *field =
            add(fields, column->name, quality_known(value.quality) ? FIELD_NUMBER : FIELD_NULL);
        fields_format_number(field->number, sizeof field->number, value.number);
        field->quality = value.quality;
    }
}
