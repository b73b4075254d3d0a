#include "app/cli/show_plan.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/encoding_json.h"
#include "collect/event_probe.h"
#include "collect/profile/sampled_event.h"
#include "event/modifiers.h"
#include "metric/metric_text.h"
#include "output/json_writer.h"
#include "util/alloc.h"
#include "util/unicode.h"

struct report {
    struct buffer *out;
    const struct setup *setup;
    const struct cpu_model *cpu;
    bool as_text;
    bool watchdog;
    struct view view;
    struct event_mask wanted;
    struct event_mask counted; /* the wanted events that have counters */
    struct run run;            /* has the reason for each event that cannot be counted */
    struct plan plan;
    struct sampling_counter sampling;
    char slot_names[SLOTS_MAX][SPEC_SIZE];
};

/* A slot is named after its event. One that is only a term of an event keeps its native name. */
static void name_slot(struct report *report, size_t slot)
{
    const struct event_set *events = &report->setup->events;
    const struct plan *plan = &report->plan;
    const struct encoding *encoding = &plan->slots[slot].encoding;
    char *name = report->slot_names[slot];
    char native[SPEC_SIZE];
    text_copy(native, sizeof native, encoding->native);
    modifiers_append(native, sizeof native, encoding);
    text_copy(name, SPEC_SIZE, native);
    if (encoding->type == PERF_TYPE_HARDWARE && strstr(name, "perf::") == name)
        name_to_key(name, native + strlen("perf::"));
    else if (!encoding->for_papi)
        name_to_key(name, native);
    for (size_t i = events->length; i-- > 0;)
        if (plan_counts(plan, i) && event_is_counter(&events->events[i]) &&
            plan->events[i].terms[0].slot == plan->slots[slot].original)
            text_copy(name, SPEC_SIZE, events->events[i].name);
}

static const char *pmu_of(const struct report *report, const struct encoding *encoding)
{
    for (size_t i = 0; encoding->only_pmu && i < report->cpu->length; i++)
        if (report->cpu->cores[i].only_pmu == encoding->only_pmu)
            return report->cpu->cores[i].pmu;
    return NULL;
}

static void add_groups_as_text(const struct report *report)
{
    struct buffer *out = report->out;
    const struct plan *plan = &report->plan;
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        if (i == plan->hardware_slots)
            buffer_add(out, "Always counted, without the PMU:\n");
        else if (i == 0 || slot->group != slot[-1].group)
            buffer_format(out, "Group %zu:\n", slot->group + 1);
        buffer_add(out, "  ");
        int used = unicode_fit(out, report->slot_names[i], INT_MAX / 2, true);
        buffer_format(out, "%*stype %" PRIu32 ", config 0x%" PRIx64, MAX(40 - used, 2), "",
                      slot->encoding.type, slot->encoding.config);
        if (slot->encoding.config1)
            buffer_format(out, ", config1 0x%" PRIx64, slot->encoding.config1);
        if (pmu_of(report, &slot->encoding))
            buffer_format(out, ", on %s", pmu_of(report, &slot->encoding));
        buffer_add(out, slot->original != i ? "; again, for a ratio in this group\n" : "\n");
    }
    if (plan->hardware_groups > 1)
        buffer_format(out, "The %zu groups take turns, so their counts are estimates.\n",
                      plan->hardware_groups);
    else if (plan->hardware_groups == 1)
        buffer_add(out, "All are counted at the same time.\n");
    if (plan->hardware_groups > 0 && report->watchdog)
        buffer_add(out, "The NMI watchdog holds a counter, and that is allowed for.\n");
    if (report->sampling.reserved)
        buffer_add(out, "The profile takes a counter, and that is allowed for.\n");
    else if (report->sampling.encoding.hardware && plan->hardware_groups > 0)
        buffer_add(out, "No counter is free for the profile.\n");
    if (plan->hardware_groups > 0 && !report->setup->machine.has_pmu && !report->cpu->assumed)
        buffer_add(out, "This machine has no PMU: the plan goes by the event file alone.\n");
}

static void add_groups_as_json(const struct report *report)
{
    struct buffer *out = report->out;
    const struct plan *plan = &report->plan;
    json_flag(out, "multiplexed", plan->hardware_groups > 1);
    json_flag(out, "watchdog", report->watchdog);
    json_flag(out, "profile_counter", report->sampling.reserved);
    json_key(out, "counters");
    buffer_add(out, "[");
    for (size_t i = 0; i < plan->slot_count; i++) {
        json_separate(out);
        buffer_add(out, "{");
        json_text(out, "name", report->slot_names[i]);
        json_text(out, "native", plan->slots[i].encoding.native);
        json_text(out, "pmu", pmu_of(report, &plan->slots[i].encoding));
        json_key(out, "group");
        buffer_format(out, i < plan->hardware_slots ? "%zu" : "null", plan->slots[i].group + 1);
        json_flag(out, "repeat", plan->slots[i].original != i);
        encoding_json_write(out, &plan->slots[i].encoding);
        buffer_add(out, "}");
    }
    buffer_add(out, "]");
}

static void add_cpu(const struct report *report)
{
    struct buffer *out = report->out;
    const struct cpu_model *cpu = report->cpu;
    char title[NOTICE_SIZE];
    cpu_model_title(cpu, title, sizeof title);
    if (!report->as_text) {
        json_open(out, "cpu");
        json_text(out, "id", cpu->id[0] ? cpu->id : NULL);
        json_text(out, "title", title[0] ? title : NULL);
        json_flag(out, "in_table", cpu_model_is_known(cpu));
        buffer_add(out, "}");
    } else if (cpu->assumed || report->setup->machine.has_pmu) {
        buffer_format(out, "CPU %s: ", cpu->id);
        unicode_fit(out, cpu_model_is_known(cpu) ? title : NOTE_ARCHITECTURAL, INT_MAX / 2, true);
        buffer_add(out, ".\n");
    }
}

/* Adds a formula, unless it only repeats its own name. Frees the text. */
static void add_formula(const struct report *report, const char *name, struct buffer *text)
{
    if (strcmp(name, text->data) != 0 && report->as_text)
        buffer_format(report->out, "  %s = %s\n", name, text->data);
    else if (strcmp(name, text->data) != 0)
        json_text(report->out, name, text->data);
    buffer_free(text);
}

static void add_event_formula(const struct report *report, size_t index)
{
    const struct plan_event *event = &report->plan.events[index];
    const struct metric *formula = report->plan.formulas[index];
    const char *names[TERMS_MAX];
    struct buffer text = {0};
    for (size_t i = 0; i < event->term_count; i++) {
        names[i] = report->slot_names[event->terms[i].slot];
        if (formula)
            continue;
        buffer_add(&text, i > 0 ? " + " : "");
        if (event->terms[i].weight != 1)
            buffer_format(&text, "%d * ", event->terms[i].weight);
        buffer_add(&text, names[i]);
    }
    if (formula)
        metric_text_write(&text, formula, names);
    add_formula(report, report->setup->events.events[index].name, &text);
}

/* Gives the formula of each column that can be counted, and of each event that is no counter. */
static void add_formulas(const struct report *report)
{
    const struct event_set *events = &report->setup->events;
    const char *names[EVENTS_MAX];
    for (size_t i = 0; i < events->length; i++)
        names[i] = events->events[i].name;
    if (report->as_text)
        buffer_add(report->out, "Formulas:\n");
    else
        json_open(report->out, "formulas");
    for (size_t i = 0; i < report->view.columns.length; i++) {
        const struct column *column = &report->view.columns.items[i];
        struct buffer text = {0};
        if (column->kind != COLUMN_METRIC || column_missing_event(column, &report->run) ||
            !event_mask_is_subset(column->metric.events, report->wanted))
            continue;
        metric_text_write(&text, &column->metric, names);
        add_formula(report, column->name, &text);
    }
    FOR_EACH_EVENT (i, report->counted)
        if (plan_counts(&report->plan, i))
            add_event_formula(report, i);
    buffer_add(report->out, report->as_text ? "" : "}");
}

static void add_missing(const struct report *report)
{
    struct buffer *out = report->out;
    if (!report->as_text)
        json_open(out, "not_counted");
    FOR_EACH_EVENT (i, report->wanted) {
        const struct run_event *event = &report->run.events[i];
        if (report->as_text && report->setup->events.events[i].partial)
            buffer_format(out, "Counted on only some kinds of core: %s.\n", event->name);
        if (!event->quality)
            continue;
        if (report->as_text)
            buffer_format(out, "Not counted: %s, since %s.\n", event->name, event->reason);
        else
            json_text(out, event->name, event->reason);
    }
    buffer_add(out, report->as_text ? "" : "}");
}

static bool fits_assumed(const struct encoding *const *encodings, size_t length,
                         const void *context)
{
    const struct report *report = context;
    const struct encoding *all[SLOTS_MAX + 1] = {&report->sampling.encoding};
    size_t first = report->sampling.reserved;
    memcpy(&all[first], encodings, length * sizeof all[0]);
    return cpu_model_fits(report->cpu, all, first + length, false);
}

static bool plan_for_assumed_cpu(struct report *report, bool no_duplicates, struct error *error)
{
    const struct event_set *events = &report->setup->events;
    FOR_EACH_EVENT (i, report->wanted) {
        struct run_event *described = &report->run.events[i];
        text_copy(described->name, sizeof described->name, events->events[i].name);
        text_copy(described->reason, sizeof described->reason, events->events[i].why_unsupported);
        described->quality = events->events[i].countable ? 0 : QUALITY_UNSUPPORTED;
        if (events->events[i].countable)
            event_mask_add(&report->counted, i);
    }
    return plan_make(&report->plan, events, report->counted,
                     &(struct planner){fits_assumed, report, no_duplicates}, error);
}

static bool plan_for_this_machine(struct report *report, bool no_duplicates, struct error *error)
{
    const struct setup *setup = report->setup;
    const struct event_set *events = &setup->events;
    struct event_mask countable = event_probe_all(&setup->machine, events, &report->run);
    struct pmu_support machine = setup->machine;
    machine.usage_fields = setup->usage_fields;
    event_probe_describe(&machine, events, countable, &report->run);
    bool by_file = !setup->machine.has_pmu && setup->resolver.file.length > 0;
    for (size_t i = 0; by_file && i < events->length; i++) {
        if (!events->events[i].why_unsupported[0] && events->events[i].terms[0].encoding.hardware) {
            event_mask_add(&countable, i);
            report->run.events[i].quality = 0;
        }
    }
    report->watchdog = setup->machine.watchdog;
    report->counted = event_mask_and(report->wanted, countable);
    machine.sampling = &report->sampling;
    report->sampling.reserved =
        report->sampling.reserved && machine.has_pmu && pmu_support_can_sample(&machine);
    return event_probe_plan(&machine, events, report->counted, no_duplicates, &report->plan, error);
}

static bool make_plan(struct report *report, bool reserves, bool no_duplicates, struct error *error)
{
    report->sampling.reserved = reserves;
    return (report->cpu->assumed ? plan_for_assumed_cpu
                                 : plan_for_this_machine)(report, no_duplicates, error);
}

static bool add_plan(struct report *report, const struct options *options, struct error *error)
{
    const struct view_options *shown = &options->view;
    bool events_only = shown->user_events > 0 && !shown->screen && !shown->columns;
    if (!view_init(&report->view, shown, MEDIUM_DATA, &report->setup->registry, error))
        return false;
    struct sampling_detail detail = view_detail(&report->view);
    bool is_papi = strcmp(options->engine, "papi") == 0;
    report->wanted = events_only ? report->view.named_events : detail.events;
    report->sampling.encoding = sampled_event_counter(&report->setup->events, &detail.profile);
    if (!(report->sampling.encoding.hardware &&
          make_plan(report, true, is_papi, &(struct error){0})) &&
        !make_plan(report, false, is_papi, error))
        return false;
    for (size_t i = 0; i < report->plan.slot_count; i++)
        name_slot(report, i);
    buffer_add(report->out, report->as_text ? "" : "{");
    add_cpu(report);
    (report->as_text ? add_groups_as_text : add_groups_as_json)(report);
    add_formulas(report);
    add_missing(report);
    buffer_add(report->out, report->as_text ? "" : "}\n");
    return true;
}

bool show_plan(struct buffer *out, struct setup *setup, const struct options *options,
               struct error *error)
{
    struct report *report = xcalloc(1, sizeof *report);
    report->out = out;
    report->setup = setup;
    report->cpu = &setup->resolver.cpu;
    report->as_text = options->format->medium == MEDIUM_TABLE;
    bool ok = add_plan(report, options, error);
    free(report);
    return ok;
}
