#include "output/export/prometheus.h"

#include <inttypes.h>
#include <unistd.h>

#include "util/unicode.h"

static void add_family(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_unlabelled(struct buffer *out, const char *name, const char *type, const char *help,
                           double value)
{
    add_family(out, name, type, help);
    buffer_format(out, "%s %.15g\n", name, value);
}

static void add_first_label(struct buffer *out, const char *name, const char *text)
{
    buffer_format(out, "%s=\"", name);
    while (*text) {
        uint32_t character = unicode_next(&text);
        if (character == '\n' || character == '"' || character == '\\')
            buffer_format(out, "\\%c", character == '\n' ? 'n' : (char)character);
        else
            unicode_add(out, unicode_visible(character));
    }
    buffer_add(out, "\"");
}

static void add_label(struct buffer *out, const char *name, const char *text)
{
    buffer_add(out, ",");
    add_first_label(out, name, text);
}

/* Starts a series of an event. The caller may add more labels, and then closes the brace. */
static void open_series(struct buffer *out, const char *name, const struct run_event *event)
{
    buffer_format(out, "%s{event=\"%s\"", name, event->name);
}

static void add_counts(struct buffer *out, const struct cumulative_counts *cumulative,
                       const struct run *run, struct event_mask events, enum grouping grouping)
{
    add_family(out, "pmctop_events_total", "counter",
               "Events since pmctop started. Times, such as task_clock, are in nanoseconds.");
    for (size_t i = 0; i < cumulative->groups.length; i++) {
        const struct cumulative_group *group = cumulative->groups.items[i];
        FOR_EACH_EVENT (event, event_mask_and(events, group->known)) {
            open_series(out, "pmctop_events_total", &run->events[event]);
            add_label(out, grouping_name(grouping), group->label);
            buffer_format(out, "} %" PRIu64 "\n", group->events[event].count);
        }
    }
}

static void add_uncounted(struct buffer *out, const struct cumulative_counts *cumulative,
                          const struct run *run, struct event_mask events, enum grouping grouping)
{
    add_family(
        out, "pmctop_uncounted_seconds_total", "counter",
        "CPU time during which the event was not counted, or only in part. Absent while it is 0.");
    for (size_t i = 0; i < cumulative->groups.length; i++) {
        const struct cumulative_group *group = cumulative->groups.items[i];
        FOR_EACH_EVENT (event, events) {
            if (group->events[event].uncounted == 0)
                continue;
            open_series(out, "pmctop_uncounted_seconds_total", &run->events[event]);
            add_label(out, grouping_name(grouping), group->label);
            buffer_format(out, "} %.9f\n", (double)group->events[event].uncounted / SECOND);
        }
    }
    add_family(
        out, "pmctop_incomplete_intervals_total", "counter",
        "Intervals whose total lacks some work, such as that of processes that pmctop never saw.");
    FOR_EACH_EVENT (event, events) {
        open_series(out, "pmctop_incomplete_intervals_total", &run->events[event]);
        buffer_format(out, "} %" PRIu64 "\n", cumulative->incomplete[event]);
    }
}

static void add_contention(struct buffer *out, const struct cumulative_counts *cumulative,
                           enum grouping grouping)
{
    if (!cumulative->measures_contention)
        return;
    add_family(out, "pmctop_contention_seconds_total", "counter",
               "Time for which a group waited for a CPU on which the group `runner` ran.");
    for (size_t i = 0; i < cumulative->groups.length; i++) {
        const struct cumulative_group *group = cumulative->groups.items[i];
        for (size_t j = 0; j < group->runners.length; j++) {
            const struct cumulative_runner *runner = group->runners.items[j];
            buffer_add(out, "pmctop_contention_seconds_total{");
            add_first_label(out, grouping_name(grouping), group->label);
            add_label(out, "runner", runner->label);
            buffer_format(out, "} %.9f\n", (double)runner->time / SECOND);
        }
    }
}

static void add_machine(struct buffer *out, const struct cpu_ticks *machine)
{
    if (cpu_ticks_total(machine) == 0)
        return;
    add_family(out, "pmctop_machine_cpu_seconds_total", "counter",
               "The time of all CPUs in each state, whatever is counted.");
    for (enum cpu_state state = 0; state < CPU_STATES; state++)
        buffer_format(out, "pmctop_machine_cpu_seconds_total{state=\"%s\"} %.2f\n",
                      cpu_state_name(state),
                      (double)machine->ticks[state] / (double)sysconf(_SC_CLK_TCK));
}

static void add_interrupts(struct buffer *out, const struct cumulative_counts *cumulative,
                           const struct run *run, struct event_mask events)
{
    if (!event_mask_has(cumulative->interrupts_known, EVENT_TASK_CLOCK))
        return;
    add_family(out, "pmctop_idle_interrupt_events_total", "counter",
               "Events of interrupts on CPUs that had no task to run. No group has these.");
    FOR_EACH_EVENT (event, event_mask_and(events, cumulative->interrupts_known)) {
        open_series(out, "pmctop_idle_interrupt_events_total", &run->events[event]);
        buffer_format(out, "} %" PRIu64 "\n", cumulative->interrupts[event]);
    }
}

static void add_events(struct buffer *out, const struct run *run, struct event_mask events)
{
    add_family(out, "pmctop_event_available", "gauge",
               "1 if the event can be counted here. An event with 0 has no counts.");
    FOR_EACH_EVENT (event, events) {
        open_series(out, "pmctop_event_available", &run->events[event]);
        buffer_format(out, "} %d\n", !run->events[event].quality);
    }
    add_family(out, "pmctop_event_info", "gauge",
               "The native event behind each name, or why the event cannot be counted.");
    FOR_EACH_EVENT (event, events) {
        open_series(out, "pmctop_event_info", &run->events[event]);
        add_label(out, "native", run->events[event].native);
        add_label(out, "cache", run->events[event].cache);
        add_label(out, "reason", run->events[event].quality ? run->events[event].reason : "");
        buffer_add(out, "} 1\n");
    }
}

static void add_coverage(struct buffer *out, const struct cumulative_counts *cumulative,
                         const struct run *run, struct event_mask events)
{
    add_family(out, "pmctop_counted_seconds_total", "counter",
               "CPU time of the processes, by the quality of their count of the event.");
    FOR_EACH_EVENT (event, events) {
        for (enum coverage_class class = 0; class < COVERAGE_CLASSES; class ++) {
            open_series(out, "pmctop_counted_seconds_total", &run->events[event]);
            add_label(out, "quality", coverage_class_name(class));
            buffer_format(out, "} %.6f\n", cumulative->coverage.time[event][class] / SECOND);
        }
    }
    add_family(out, "pmctop_multiplexed_ratio", "gauge",
               "The share of the last interval's CPU time for which the event is an estimate.");
    FOR_EACH_EVENT (event, events) {
        double share = coverage_share(&cumulative->latest, event, COVERAGE_SCALED);
        if (share < 0 || coverage_share(&cumulative->latest, event, COVERAGE_UNKNOWN) >= 1)
            continue;
        open_series(out, "pmctop_multiplexed_ratio", &run->events[event]);
        buffer_format(out, "} %.6g\n", share);
    }
}

static void add_self_metrics(struct buffer *out, const struct cumulative_counts *cumulative,
                             const struct model *model)
{
    const struct snapshot *last = ring_at(&model->ring, 0);
    add_family(out, "pmctop_info", "gauge", "How pmctop counts.");
    buffer_format(
        out, "pmctop_info{version=\"%s\",engine=\"%s\",levels=\"%s\",discovery=\"%s\"} 1\n",
        PACKAGE_VERSION, model->run->engine, run_levels(model->run), run_discovery(model->run));
    add_family(out, "pmctop_lost_total", "counter", "What pmctop failed to see.");
    buffer_format(out,
                  "pmctop_lost_total{what=\"process_events\"} %" PRIu64 "\n"
                  "pmctop_lost_total{what=\"samples\"} %" PRIu64 "\n"
                  "pmctop_lost_total{what=\"tasks\"} %" PRIu64 "\n",
                  cumulative->lost.process_events, cumulative->lost.snapshots,
                  cumulative->lost.tasks);
    add_unlabelled(out, "pmctop_groups", "gauge",
                   "Groups, such as commands or users, that have their own series.",
                   (double)cumulative->named_groups);
    add_unlabelled(out, "pmctop_groups_limit", "gauge",
                   "The most groups that can have their own series.", (double)cumulative->limit);
    add_unlabelled(out, "pmctop_intervals_total", "counter", "Intervals that have been counted.",
                   (double)cumulative->intervals);
    add_unlabelled(out, "process_cpu_seconds_total", "counter",
                   "pmctop's own CPU time in the counted intervals.",
                   clock_seconds(cumulative->own_time));
    if (last && last->cost.rss != MEMORY_UNKNOWN)
        add_unlabelled(out, "process_resident_memory_bytes", "gauge",
                       "pmctop's own resident memory.", (double)last->cost.rss);
    if (last)
        add_unlabelled(out, "pmctop_last_interval_timestamp_seconds", "gauge",
                       "When the last interval ended.", clock_seconds(last->time));
}

void prometheus_write(struct buffer *out, const struct cumulative_counts *cumulative,
                      const struct model *model, const struct view *view, bool recording)
{
    const struct run *run = model->run;
    struct event_mask wanted = view_detail(view).events;
    struct event_mask counted = {0};
    FOR_EACH_EVENT (event, wanted)
        if (!run->events[event].quality)
            event_mask_add(&counted, event);
    add_counts(out, cumulative, run, counted, view->options.grouping);
    add_uncounted(out, cumulative, run, counted, view->options.grouping);
    add_contention(out, cumulative, view->options.grouping);
    add_interrupts(out, cumulative, run, counted);
    add_machine(out, &cumulative->machine);
    add_events(out, run, wanted);
    add_coverage(out, cumulative, run, counted);
    add_self_metrics(out, cumulative, model);
    if (view->options.is_recorded)
        add_unlabelled(
            out, "pmctop_recording", "gauge",
            "1 while recording works. 0 after a failure, and while the disk is too slow.",
            recording);
}
