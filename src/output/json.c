/* JSON Lines. */
#include <inttypes.h>

#include "output/record_fields.h"
#include "output/json_writer.h"

static void add_fields(struct buffer *out, const struct fields *fields)
{
    for (size_t i = 0; i < fields->length; i++) {
        const struct field *field = &fields->items[i];
        json_key(out, field->name);
        if (field->type == FIELD_TEXT)
            json_string(out, field->text);
        else
            buffer_add(out, field->type == FIELD_NUMBER ? field->number : "null");
    }
}

static void add_qualities(struct buffer *out, const struct fields *fields)
{
    for (size_t i = 0; i < fields->length; i++)
        json_quality(out, fields->items[i].name, fields->items[i].quality);
}

void json_write_line(struct buffer *out, const struct record *record, struct line line)
{
    struct fields counts;
    struct fields metrics;
    buffer_add(out, "{");
    if (line.row) {
        struct fields identity;
        fields_of_identity(&identity, record, &line);
        add_fields(out, &identity);
    }
    fields_of_counts(&counts, record, &line);
    fields_of_metrics(&metrics, record, &line);
    json_open(out, "counts");
    add_fields(out, &counts);
    buffer_add(out, "}");
    json_open(out, "metrics");
    add_fields(out, &metrics);
    buffer_add(out, "}");
    json_open(out, "quality");
    add_qualities(out, &counts);
    add_qualities(out, &metrics);
    buffer_add(out, "}}");
}

void json_write_sums(struct buffer *out, const struct record *record)
{
    json_key(out, "total");
    json_write_line(out, record, line_of_total(record->result));
    json_key(out, "unattributed");
    json_write_line(out, record, line_of_unattributed(record->result));
}

static void add_events(struct buffer *out, const struct record *record)
{
    const struct run *run = record->model->run;
    struct event_mask used = fields_events(record);
    json_open(out, "events");
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        if (!event_mask_has(used, i))
            continue;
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

static void add_head(struct buffer *out, const struct record *record)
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

void json_write(struct buffer *out, const struct record *record)
{
    const struct result *result = record->result;
    const struct snapshot *snapshot = result->snapshot;
    add_head(out, record);
    buffer_add(out, ",\"rows\":[");
    for (size_t i = 0; i < result->length; i++) {
        json_separate(out);
        json_write_line(out, record, line_of_row(result->entries[i].row, result->grouping));
    }
    buffer_add(out, "]");
    json_write_sums(out, record);
    buffer_format(out, ",\"tasks\":{\"processes\":%zu,\"without_counters\":%zu}",
                  snapshot->census.processes, snapshot->census.without_counters);
    buffer_format(out,
                  ",\"lost\":{\"process_events\":%" PRIu64 ",\"samples\":%" PRIu64
                  ",\"tasks\":%" PRIu64 "}}\n",
                  snapshot->lost.process_events, snapshot->lost.snapshots, snapshot->lost.tasks);
}
