/* --format json: writes each record, or a whole report, as one object on one line. */
#include <inttypes.h>

#include "output/json_writer.h"
#include "output/record_fields.h"
#include "output/report/page_writer.h"
#include "util/text.h"
#include "view/profile_format.h"
#include "view/value_format.h"

static void add_fields(struct buffer *out, const struct record_fields *fields, size_t from,
                       size_t to)
{
    for (size_t i = from; i < to; i++) {
        const struct field *field = &fields->items[i];
        json_key(out, field->name);
        if (field->type == FIELD_TEXT)
            json_add_string(out, field->text);
        else
            buffer_add(out, field->type == FIELD_NUMBER ? field->number : "null");
    }
}

static void add_members(struct buffer *out, const struct record *record, struct line line)
{
    struct record_fields fields;
    record_fields_of_line(&fields, record, &line);
    if (line.row)
        add_fields(out, &fields, 0, fields.first_count);
    json_open(out, "counts");
    add_fields(out, &fields, fields.first_count, fields.first_metric);
    buffer_add(out, "}");
    json_open(out, "metrics");
    add_fields(out, &fields, fields.first_metric, fields.length);
    buffer_add(out, "}");
    json_open(out, "quality");
    for (size_t i = fields.first_count; i < fields.length; i++)
        json_quality(out, fields.items[i].name, fields.items[i].quality);
    buffer_add(out, "}");
}

static void add_line(struct buffer *out, const struct record *record, struct line line)
{
    buffer_add(out, "{");
    add_members(out, record, line);
    buffer_add(out, "}");
}

static void add_events(struct buffer *out, const struct record *record)
{
    struct event_mask used = record_fields_events(record);
    json_open(out, "events");
    FOR_EACH_EVENT (index, used) {
        const struct run_event *event = &record->model->run->events[index];
        json_open(out, event->name);
        json_text(out, "native", event->native);
        if (event->bound_to[0])
            json_text(out, "bound_to", event->bound_to);
        if (event->cache[0])
            json_text(out, "cache", event->cache);
        if (event->quality)
            json_text(out, "reason", event->reason);
        buffer_add(out, "}");
    }
    buffer_add(out, "}");
}

static void add_run_info(struct buffer *out, const struct record *record)
{
    const struct run *run = record->model->run;
    const struct snapshot *snapshot = record->result->snapshot;
    const struct view_options *options = &record->view->options;
    char time[CLOCK_TEXT_SIZE];
    clock_format_utc(time, snapshot->time);
    json_begin(out, options->totals ? "summary" : "interval");
    json_text(out, "time", time);
    buffer_format(out, ",\"timestamp\":%" PRId64 ".%03d,\"interval\":%.6f", snapshot->time / SECOND,
                  (int)(snapshot->time % SECOND / MILLISECOND), clock_seconds(snapshot->duration));
    json_text(out, "host", run->host);
    json_text(out, "engine", run->engine);
    json_text(out, "levels", run_levels(run));
    json_text(out, "discovery", run_discovery(run));
    if (run->fallback[0])
        json_text(out, "fallback", run->fallback);
    json_text(out, "group_by", grouping_name(options->grouping));
    add_events(out, record);
}

static void add_number(struct buffer *out, const char *key, struct value value)
{
    char text[FORMAT_SIZE];
    record_fields_format_number(text, sizeof text, value.number);
    json_key(out, key);
    buffer_add(out, quality_known(value.quality) ? text : "null");
}

/* Adds what was sampled, and how well. */
static void add_profile(struct buffer *out, const char *key, const struct run *run,
                        const struct snapshot *snapshot)
{
    const struct profile *profile = snapshot->profile;
    if (!profile) {
        json_text(out, key, NULL);
        return;
    }
    const struct profile_info *info = &profile->info;
    json_open(out, key);
    json_text(out, "event", info->event);
    json_text(out, "unit", info->in_nanoseconds ? "nanoseconds" : "events");
    json_text(out, "target", info->target.key ? grouping_name(info->target.grouping) : "all");
    buffer_format(out,
                  ",\"frequency\":%u,\"duration\":%.6f,\"samples\":%" PRIu64 ",\"weight\":%" PRIu64
                  ",\"lost_samples\":%" PRIu64 ",\"lost_weight\":%" PRIu64,
                  info->frequency, clock_seconds(info->duration), profile->count, profile->weight,
                  info->lost_samples, info->lost_weight);
    struct count counted = profile_counted(profile, &(struct target){0}, run, snapshot);
    add_number(out, "truncated_percent", profile_truncated(profile));
    add_number(out, "coverage_percent", profile_coverage(profile, counted));
    buffer_add(out, ",\"flags\":[");
    for (unsigned bit = 0; profile_flag_name(bit); bit++) {
        if (info->flags & 1U << bit) {
            json_separate(out);
            json_add_string(out, profile_flag_name(bit));
        }
    }
    buffer_add(out, "]");
    json_text(out, "notice", info->notice[0] ? info->notice : NULL);
    buffer_add(out, "}");
}

static void open_cpu(struct buffer *out, unsigned cpu)
{
    json_separate(out);
    buffer_format(out, "{\"cpu_id\":%u", cpu);
}

static void add_interrupts(struct buffer *out, const struct record *record)
{
    const struct rows *cpus = &record->result->snapshot->interrupts;
    json_open(out, "interrupts");
    add_members(out, record, line_of_interrupts(record->result));
    buffer_add(out, ",\"cpus\":[");
    for (size_t i = 0; i < cpus->length; i++) {
        open_cpu(out, rows_at(cpus, i)->entity->cpu);
        add_members(out, record, (struct line){.counts = rows_at(cpus, i)->counts});
        buffer_add(out, "}");
    }
    buffer_add(out, "]}");
}

static void add_shares(struct buffer *out, const struct cpu_ticks *cpu)
{
    bool known = cpu_ticks_total(cpu) > 0;
    for (enum cpu_state state = 0; state < CPU_STATES; state++) {
        char key[NAME_SIZE];
        text_format(key, sizeof key, "%s_percent", cpu_state_name(state));
        add_number(out, key,
                   (struct value){known ? cpu_ticks_percent(cpu, state) : 0,
                                  known ? 0 : QUALITY_UNDEFINED});
    }
}

static void add_machine(struct buffer *out, const struct machine_load *machine)
{
    struct cpu_ticks sum = machine_load_sum(machine);
    json_open(out, "machine");
    add_shares(out, &sum);
    buffer_add(out, ",\"cpus\":[");
    for (size_t i = 0; i < machine->length; i++) {
        open_cpu(out, machine->cpus[i].cpu);
        add_shares(out, &machine->cpus[i]);
        buffer_add(out, "}");
    }
    buffer_add(out, "]}");
}

static void write_record(struct buffer *out, const struct record *record)
{
    const struct result *result = record->result;
    const struct snapshot *snapshot = result->snapshot;
    bool functions = grouping_is_functions(result->grouping);
    add_run_info(out, record);
    if (snapshot->profile || functions)
        add_profile(out, "profile", record->model->run, snapshot);
    buffer_add(out, ",\"rows\":[");
    for (size_t i = 0; i < result->length; i++) {
        json_separate(out);
        add_line(out, record, line_of_row(result->entries[i].row, result->grouping));
    }
    buffer_add(out, "]");
    json_key(out, "total");
    add_line(out, record, line_of_total(result));
    if (!functions) {
        json_key(out, "unattributed");
        add_line(out, record, line_of_unattributed(result));
    }
    if (result->has_interrupts)
        add_interrupts(out, record);
    if (snapshot->machine.length > 0)
        add_machine(out, &snapshot->machine);
    buffer_format(out, ",\"tasks\":{\"processes\":%zu,\"without_counters\":%zu}",
                  snapshot->process_counts.processes, snapshot->process_counts.without_counters);
    buffer_format(out,
                  ",\"lost\":{\"process_events\":%" PRIu64 ",\"samples\":%" PRIu64
                  ",\"tasks\":%" PRIu64 "}}\n",
                  snapshot->lost.process_events, snapshot->lost.snapshots, snapshot->lost.tasks);
}

/* A report's row ends with the qualities of its values, so the qualities are held until then. */
struct pending_qualities {
    size_t depth;
    struct buffer of_row[6]; /* by depth, where 0 is outside any row */
};

static void begin_report(struct page *page, const char *type)
{
    json_begin(page->out, type);
}

static void end_report(struct page *page)
{
    struct pending_qualities *qualities = page->state;
    buffer_free(&qualities->of_row[0]);
    buffer_add(page->out, "}\n");
}

static void add_key(struct page *page, const char *key)
{
    if (key)
        json_key(page->out, key);
    else
        json_separate(page->out);
}

/* A row, and each section inside one, lists the qualities of its own values. */
static bool has_qualities(const struct pending_qualities *qualities, enum page_block block)
{
    return block == BLOCK_ROW || (block == BLOCK_SECTION && qualities->depth > 0);
}

static void open_block(struct page *page, enum page_block block, const char *key)
{
    struct pending_qualities *qualities = page->state;
    qualities->depth += has_qualities(qualities, block);
    add_key(page, key);
    buffer_add(page->out, block == BLOCK_TABLE ? "[" : "{");
}

static void close_block(struct page *page, enum page_block block)
{
    struct pending_qualities *qualities = page->state;
    if (has_qualities(qualities, block)) {
        struct buffer *of_row = &qualities->of_row[qualities->depth--];
        if (of_row->length > 0)
            buffer_format(page->out, ",\"quality\":{%s}", of_row->data);
        buffer_free(of_row);
    }
    buffer_add(page->out, block == BLOCK_TABLE ? "]" : "}");
}

static void add_target(struct buffer *out, const struct target *target)
{
    const struct entity *entity = target->entity;
    buffer_add(out, "{");
    json_text(out, "kind", entity ? grouping_name(target->grouping) : "total");
    /* People see a container's cgroup under the container's name, but scripts get its `unit`. */
    bool is_cgroup = entity && target->grouping == GROUP_CGROUP && *entity->unit;
    json_text(out, "name", is_cgroup ? entity->unit : entity ? entity->name : NULL);
    if (entity && entity_is_task(entity))
        json_text(out, "program", entity->program);
    if (entity && grouping_is_tasks(target->grouping))
        buffer_format(out, ",\"pid\":%d,\"tid\":%d", entity->pid, entity->tid);
    buffer_add(out, "}");
}

static void add_member(struct page *page, const char *key, const struct page_cell *cell)
{
    struct pending_qualities *qualities = page->state;
    char text[FORMAT_SIZE];
    switch (cell->type) {
    case CELL_TEXT:
        json_text(page->out, key, *cell->text ? cell->text : NULL);
        break;
    case CELL_TIME:
        clock_format_utc(text, cell->time);
        json_text(page->out, key, text);
        break;
    case CELL_TARGET:
        add_key(page, *key ? key : NULL);
        add_target(page->out, cell->target);
        break;
    case CELL_VALUE:
        add_number(page->out, key, cell->value);
        json_quality(&qualities->of_row[qualities->depth], key, cell->value.quality);
        break;
    case CELL_COUNT:
        json_key(page->out, key);
        buffer_format(page->out, "%" PRIu64, cell->count);
        break;
    case CELL_DURATION:
        json_key(page->out, key);
        buffer_format(page->out, "%.3f", clock_seconds(cell->time));
        break;
    case CELL_FLAG:
        json_flag(page->out, key, cell->flag);
        break;
    }
}

static void add_report_line(struct page *page, const char *key, const struct record *record,
                            struct line line)
{
    add_key(page, key);
    add_line(page->out, record, line);
}

static const struct page_writer page_writer = {
    .audience = AUDIENCE_SCRIPTS,
    .state_size = sizeof(struct pending_qualities),
    .begin = begin_report,
    .end = end_report,
    .open = open_block,
    .close = close_block,
    .fact = add_member,
    .cell = add_member,
    .line = add_report_line,
    .profile = add_profile,
};

const struct output_format output_format_json = {"json", MEDIUM_DATA, write_record,
                                                 .page_writer = &page_writer};
