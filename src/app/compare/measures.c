#include "app/compare/measures.h"

#include "app/message.h"
#include "util/text.h"

static const char *const fixed_measures[MEASURE_OF_FIRST_EVENT] = {
    [MEASURE_OF_WALL] = MEASURE_WALL_TIME,
    [MEASURE_OF_CPU] = MEASURE_CPU_TIME,
    [MEASURE_OF_RSS] = MEASURE_PEAK_RSS};

static const char *const usual_events[] = {"instructions", "cycles", "page_faults",
                                           "context_switches"};

/* Returns MEASURE_OF_FIRST_EVENT if the name is none of the fixed measures. */
static size_t find_fixed(const char *name)
{
    size_t index = 0;
    while (index < MEASURE_OF_FIRST_EVENT && !name_equal(name, fixed_measures[index]))
        index++;
    return index;
}

static size_t add_event(struct benchmark *benchmark, const struct event_set *events, size_t event)
{
    for (size_t m = MEASURE_OF_FIRST_EVENT; m < benchmark->measure_count; m++)
        if (benchmark->measures[m].event == event)
            return m;
    struct measure *measure = &benchmark->measures[benchmark->measure_count];
    text_copy(measure->name, sizeof measure->name, events->events[event].name);
    measure->event = event;
    measure->in_nanoseconds = event_is_time(&events->events[event]);
    return benchmark->measure_count++;
}

static bool add_named(struct benchmark *benchmark, struct event_set *events, size_t user_events,
                      struct error *error)
{
    for (size_t m = 0; m < MEASURE_OF_FIRST_EVENT; m++) {
        text_copy(benchmark->measures[m].name, NAME_SIZE, fixed_measures[m]);
        benchmark->measures[m].in_nanoseconds = m != MEASURE_OF_RSS;
        benchmark->measures[m].has_upper_bounds = m == MEASURE_OF_RSS;
    }
    benchmark->measure_count = MEASURE_OF_FIRST_EVENT;
    for (size_t event = 1; event <= user_events; event++) {
        if (find_fixed(events->events[event].name) < MEASURE_OF_FIRST_EVENT)
            return error_usage(error, "--events: the name %s is taken", events->events[event].name);
        add_event(benchmark, events, event);
    }
    for (size_t i = 0, event; i < benchmark->gates->length; i++) {
        const struct gate *gate = &benchmark->gates->items[i];
        benchmark->gated[i] = find_fixed(gate->measure);
        if (benchmark->gated[i] < MEASURE_OF_FIRST_EVENT)
            continue;
        if (!gate_find_event(gate, events, &event, error))
            return false;
        benchmark->gated[i] = add_event(benchmark, events, event);
    }
    return true;
}

/* A gate that cannot be measured must not pass, so that is known before the first run. */
static bool check_named(const struct benchmark *benchmark, const struct run_meter *meter,
                        bool strict, struct error *error)
{
    for (size_t m = MEASURE_OF_FIRST_EVENT; m < benchmark->measure_count; m++) {
        const char *obstacle = run_meter_obstacle(meter, benchmark->measures[m].event);
        bool needed = strict;
        char name[NAME_SIZE];
        if (!obstacle)
            continue;
        name_with_dashes(name, benchmark->measures[m].name);
        for (size_t i = 0; i < benchmark->gates->length; i++)
            needed |= benchmark->gated[i] == m;
        if (needed)
            return error_fail(error, "cannot count %s: %s", name, obstacle);
        message("cannot count %s: %s", name, obstacle);
    }
    return true;
}

bool measures_choose(struct benchmark *benchmark, struct run_meter *meter, struct setup *setup,
                     const struct options *options, struct error *error)
{
    struct event_set *events = &setup->events;
    size_t usual[COUNT_OF(usual_events)];
    if (!add_named(benchmark, events, options->view.user_events, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (event_set_require(events, usual_events[i], &usual[i], error) != LOOKUP_FOUND)
            return false;
    if (!run_meter_open(meter, setup, options->argv[0], error))
        return false;
    if (!check_named(benchmark, meter, options->strict, error)) {
        run_meter_close(meter);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (!run_meter_obstacle(meter, usual[i]))
            add_event(benchmark, events, usual[i]);
    benchmark->kernel_level = meter->run.kernel_level;
    return true;
}
