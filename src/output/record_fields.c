#include "output/record_fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/text.h"

/* pmctop sets only LC_CTYPE, so printf writes a decimal point in every locale. */
void record_fields_format_number(char *text, size_t size, double number)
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

static struct field *add(struct record_fields *fields, const char *name, enum field_type type)
{
    struct field *field = &fields->items[fields->length++];
    *field = (struct field){.name = name, .type = type};
    return field;
}

static void add_text(struct record_fields *fields, const char *name, const char *text)
{
    add(fields, name, text ? FIELD_TEXT : FIELD_NULL)->text = text;
}

static void add_number(struct record_fields *fields, const char *name, bool known, int decimals,
                       double number)
{
    struct field *field = add(fields, name, known ? FIELD_NUMBER : FIELD_NULL);
    text_format(field->number, sizeof field->number, "%.*f", decimals, number);
}

static void add_count(struct record_fields *fields, const char *name, struct count count)
{
    struct field *field =
        add(fields, name, quality_known(count.quality) ? FIELD_NUMBER : FIELD_NULL);
    text_format(field->number, sizeof field->number, "%" PRIu64, count.value);
    field->quality = count.quality;
}

static struct field *add_value(struct record_fields *fields, const char *name, struct value value)
{
    struct field *field =
        add(fields, name, quality_known(value.quality) ? FIELD_NUMBER : FIELD_NULL);
    record_fields_format_number(field->number, sizeof field->number, value.number);
    field->quality = value.quality;
    return field;
}

static void add_label(struct record_fields *fields, const struct record *record,
                      const struct entity *task, enum label label)
{
    const char *text = entity_label(task, label);
    add_text(fields, label_name(label), text && *text ? text : NULL);
    const struct columns *columns = &record->view->columns;
    int index = columns_find(columns, label_name(label));
    fields->items[fields->length - 1].json_only =
        index < 0 || column_is_number(&columns->items[index]);
}

static void add_task(struct record_fields *fields, const struct record *record,
                     const struct line *line, const struct entity *task)
{
    bool known = line->row != NULL;
    add_number(fields, "pid", known, 0, task->pid);
    if (grouping_spec(record->result->grouping)->kind == ENTITY_THREAD)
        add_number(fields, "tid", known, 0, task->tid);
    add_number(fields, "start_time", known, 2, clock_seconds(task->start_time));
    add_number(fields, "ppid", known, 0, task->ppid);
    add_number(fields, "uid", known, 0, task->uid);
    add_text(fields, "user", task->user);
    add_text(fields, "command", known ? task->name : line->label);
    add_label(fields, record, task, LABEL_PROGRAM);
    if (record->view->options.cmdline)
        add_text(fields, "cmdline", task->cmdline);
    add_text(fields, "cgroup", known && *task->cgroup ? task->cgroup : NULL);
    add_label(fields, record, task, LABEL_CONTAINER);
    struct field *exited = add(fields, "exited", known ? FIELD_NUMBER : FIELD_NULL);
    text_copy(exited->number, sizeof exited->number, known && line->row->exited ? "true" : "false");
}

/* A group has a field for its key, unless the key is also its name, and then one for its name. */
static void add_group(struct record_fields *fields, const struct grouping_spec *grouping,
                      const struct line *line, const struct entity *group)
{
    bool known = line->row != NULL;
    const char *key = entity_label(group, grouping->key);
    if (grouping->key == LABEL_UID)
        add_number(fields, label_name(grouping->key), known, 0, group->uid);
    else if (grouping->key != grouping->title)
        add_text(fields, label_name(grouping->key), known && *key ? key : NULL);
    bool is_host =
        grouping->key == LABEL_CONTAINER && known && strcmp(group->name, HOST_GROUP_NAME) == 0;
    const char *name = is_host ? NULL : group->name;
    name = grouping->title == LABEL_UNIT && known && *key ? group->unit : name;
    add_text(fields, label_name(grouping->title), known ? name : line->label);
    add_number(fields, "processes", known, 0, known ? line->row->processes : 0);
}

static void add_identity(struct record_fields *fields, const struct record *record,
                         const struct line *line)
{
    static const struct entity no_entity;
    const struct grouping_spec *grouping = grouping_spec(record->result->grouping);
    const struct entity *entity = line->row ? line->row->entity : &no_entity;
    if (grouping->kind == ENTITY_GROUP)
        add_group(fields, grouping, line, entity);
    else if (grouping->kind == ENTITY_CPU)
        add_number(fields, "cpu_id", line->row != NULL, 0, entity->cpu);
    else
        add_task(fields, record, line, entity);
}

struct event_mask record_fields_events(const struct record *record)
{
    struct event_mask used = columns_events(&record->view->columns);
    event_mask_add(&used, EVENT_TASK_CLOCK);
    return event_mask_and(used, event_mask_first(record->model->run->event_count));
}

static void add_counts(struct record_fields *fields, const struct record *record,
                       const struct line *line)
{
    struct event_mask used = record_fields_events(record);
    FOR_EACH_EVENT (event, used)
        add_count(fields, record->model->run->events[event].name, line->counts[event]);
}

static void add_metrics(struct record_fields *fields, const struct record *record,
                        const struct line *line)
{
    const struct columns *columns = &record->view->columns;
    for (size_t i = 0; i < columns->length; i++) {
        const struct column *column = &columns->items[i];
        if (!column_is_number(column) && column->kind != COLUMN_BOTTLENECK)
            continue;
        struct cell cell = column_cell(column, line, record->result->snapshot->duration);
        struct field *field = add_value(fields, column->name, cell.value);
        field->type = cell.text ? FIELD_TEXT : field->type;
        field->text = cell.text;
    }
}

/* Every function has the same fields, whatever the columns are. */
static void add_function(struct record_fields *fields, const struct line *line)
{
    static const char *const names[] = {[FUNCTION_SELF_WEIGHT] = "self_weight",
                                        [FUNCTION_TOTAL_WEIGHT] = "total_weight",
                                        [FUNCTION_SELF_SAMPLES] = "samples",
                                        [FUNCTION_TOTAL_SAMPLES] = "total_samples"};
    const struct entity *function = line->row ? line->row->entity : NULL;
    add_text(fields, "function", function ? function->name : NULL);
    add_text(fields, "object", function && *function->object ? function->object : NULL);
    fields->first_count = fields->length;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_count(fields, names[i], line->counts[i]);
    fields->first_metric = fields->length;
    add_value(fields, "self_percent", function_row_share(line->counts, FUNCTION_SELF_WEIGHT));
    add_value(fields, "total_percent", function_row_share(line->counts, FUNCTION_TOTAL_WEIGHT));
}

void record_fields_of_line(struct record_fields *fields, const struct record *record,
                           const struct line *line)
{
    fields->length = 0;
    if (grouping_is_functions(line->grouping)) {
        add_function(fields, line);
        return;
    }
    add_identity(fields, record, line);
    fields->first_count = fields->length;
    add_counts(fields, record, line);
    fields->first_metric = fields->length;
    add_metrics(fields, record, line);
}
