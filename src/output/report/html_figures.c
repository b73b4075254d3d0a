#include "output/report/html_figures.h"

#include <inttypes.h>

#include "model/flame_graph.h"
#include "output/json_writer.h"
#include "output/report/html_text.h"
#include "util/text.h"
#include "view/profile_format.h"
#include "view/value_format.h"

/* The narrowest frames of a flame graph are left out until it fits. */
enum { FLAME_BYTES_MAX = 1 << 20, FLAME_PARTS_MAX = 1 << 14, FLAME_NAME_SIZE = 256 };

static void add_figure(struct buffer *out, const char *class, struct buffer *json)
{
    buffer_format(out, "<figure class=\"%s\" data-json='", class);
    html_add_text(out, json->data);
    buffer_add(out, "'></figure>\n");
    buffer_free(json);
}

/* A time in milliseconds that reads, in UTC, as the time does here. */
static int64_t local_ms(int64_t time)
{
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)(time / SECOND)}, &parts);
    return time / MILLISECOND + parts.tm_gmtoff * 1000;
}

static void add_series(struct buffer *json, const struct chart_series *series)
{
    static const struct {
        const char *words;
        enum unit unit;
    } figures[] = {
        [FIGURE_CPU] = {"CPU use", UNIT_PERCENT},
        [FIGURE_WAIT] = {"waiting for a CPU", UNIT_PERCENT},
        [FIGURE_IPC] = {"instructions per cycle", UNIT_RATIO},
        [FIGURE_MISSES] = {"cache misses per second", UNIT_EVENTS},
        [FIGURE_TAKEN] = {"running in the victim's place", UNIT_PERCENT},
        [FIGURE_QUOTA] = {"throttled by its quota", UNIT_PERCENT},
        [FIGURE_IO] = {"blocked on I/O", UNIT_PERCENT},
        [FIGURE_INTERRUPTS] = {"interrupted", UNIT_PERCENT},
        [FIGURE_STEAL] = {"stolen by the hypervisor", UNIT_PERCENT},
    };
    enum unit unit = figures[series->figure].unit;
    char text[2 * NAME_SIZE] = "All counted work";
    if (series->target.entity)
        format_target(text, sizeof text, &series->target);
    json_separate(json);
    buffer_add(json, "{");
    json_text(json, "who", text);
    json_text(json, "figure", figures[series->figure].words);
    json_flag(json, "percent", unit == UNIT_PERCENT);
    json_flag(json, "cause", series->is_cause);
    buffer_add(json, ",\"steps\":[");
    for (size_t i = 0; i < CHART_STEPS; i++) {
        struct value value = chart_step_value(&series->steps[i]);
        format_value(text, unit, value);
        json_separate(json);
        if (quality_known(value.quality))
            buffer_format(json, "[%.4g,\"%s\"]", value.number, text);
        else
            buffer_add(json, "null");
    }
    buffer_add(json, "]}");
}

void html_add_chart(struct page *page, const struct chart_data *chart,
                    const struct incidents *incidents)
{
    struct buffer json = {0};
    int64_t start = chart->period.start;
    buffer_format(&json, "{\"start\":%" PRId64 ",\"length\":%" PRId64 ",\"incidents\":[",
                  local_ms(start), MAX((chart->period.end - start) / MILLISECOND, 1));
    for (size_t i = 0; i < incidents->length; i++) {
        struct period period = incidents->items[i].period;
        if (period.end <= start || period.start >= chart->period.end)
            continue;
        json_separate(&json);
        buffer_format(&json, "{\"number\":%zu,\"from\":%" PRId64 ",\"to\":%" PRId64 "}", i + 1,
                      (period.start - start) / MILLISECOND, (period.end - start) / MILLISECOND);
    }
    buffer_add(&json, "],\"series\":[");
    for (size_t i = 0; i < chart->length; i++)
        add_series(&json, &chart->series[i]);
    buffer_add(&json, "]}");
    add_figure(page->out, "chart", &json);
}

/* Each frame is an array of its depth, the weight to its left, its weight, its name and object. */
static void add_frames(struct buffer *json, const struct flame_graph *graph, uint64_t least)
{
    buffer_add(json, ",\"frames\":[");
    for (const struct flame_frame *frame = graph->frames; frame < graph->frames + graph->length;
         frame++) {
        char name[FLAME_NAME_SIZE];
        if (frame->sums.total.weight < least)
            continue;
        json_separate(json);
        buffer_format(json, "[%u,%" PRIu64 ",%" PRIu64 ",", frame->depth, frame->start,
                      frame->sums.total.weight);
        text_copy(name, sizeof name, frame->entity ? entity_title(frame->entity) : "all");
        json_add_string(json, name);
        buffer_add(json, ",");
        text_copy(name, sizeof name,
                  frame->entity && frame->depth > 1 ? frame->entity->object : "");
        json_add_string(json, name);
        buffer_add(json, "]");
    }
    buffer_add(json, "]}");
}

void html_add_flame_graph(struct page *page, struct profile *profile)
{
    struct flame_graph graph = {0};
    char event[NAME_SIZE];
    flame_graph_build(&graph, profile, true);
    format_profile_event(event, profile->info.event);
    buffer_add(page->out, "<h2>Flame graph</h2>\n");
    size_t before = page->out->length;
    for (uint64_t parts = FLAME_PARTS_MAX;
         page->out->length == before || (page->out->length - before > FLAME_BYTES_MAX && parts > 0);
         parts /= 2) {
        struct buffer json = {0};
        buffer_truncate(page->out, before);
        buffer_add(&json, "{");
        json_text(&json, "event", event);
        add_frames(&json, &graph, profile->weight / parts);
        add_figure(page->out, "flame", &json);
    }
    flame_graph_free(&graph);
}
