#include "app/doctor/verify.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "app/doctor/load_counter.h"
#include "collect/engine_select.h"
#include "collect/event_probe.h"
#include "util/alloc.h"
#include "util/clock.h"

/* The rest of the minute is for starting, and for an engine that is slow to stop. */
#define TIME_LIMIT (50 * SECOND)

/* A burst of other work passes, and a wrong event stays. So a load gets this many tries. */
enum { TRIES = 3 };

enum { CHECKS_MAX = VERIFY_COLUMNS_MAX * BOUNDS_PER_COLUMN_MAX };

struct verifier {
    const struct setup *setup;
    struct verify_results *results;
    int64_t deadline;
    struct load_counts counted;
    size_t screen_count;
    struct verified_screen {
        struct event_set *events;
        struct event_mask wanted;
    } screens[SCREENS_MAX];
};

static void list_changed_sections(const struct config *config, struct buffer *changed)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        const struct section *section = config->sections.items[i];
        if (section->custom && section->kind != SECTION_SCREEN && section->kind != SECTION_SETTINGS)
            buffer_format(changed, "%s[%s %s]", changed->length ? ", " : "",
                          schema_kind_name(section->kind), section->name);
    }
}

static bool needs_pmu(const struct column *column, const struct event_set *events)
{
    FOR_EACH_EVENT (i, column->metric.events)
        if (events->events[i].usage == USAGE_NONE)
            return true;
    return false;
}

static bool is_listed(const struct verify_results *results, const struct column *column)
{
    for (size_t i = 0; i < results->column_count; i++)
        if (strcmp(results->columns[i].column.name, column->name) == 0)
            return true;
    return false;
}

static bool add_columns(struct verifier *verifier, size_t index, const char *list,
                        struct error *error)
{
    struct verify_results *results = verifier->results;
    struct verified_screen *screen = &verifier->screens[index];
    struct column_registry registry = verifier->setup->registry;
    char name[SPEC_SIZE];
    registry.events = screen->events;
    while (list && event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name)) {
        struct column column;
        if (!registry_find(&registry, name, &column, error))
            return false;
        if (event_set_can_count(screen->events, column.metric.events))
            screen->wanted = event_mask_or(screen->wanted, column.metric.events);
        if (!needs_pmu(&column, screen->events) || is_listed(results, &column))
            continue;
        if (results->column_count == VERIFY_COLUMNS_MAX)
            return error_fail(error, "the screens have too many columns to verify");
        struct verify_column *added = &results->columns[results->column_count++];
        *added = (struct verify_column){.column = column, .screen = index};
        text_copy(added->name, sizeof added->name, column.name);
        name_remove_suffix(added->name, RATE_SUFFIX);
    }
    return true;
}

/* A counter that is stuck at 0 meets every upper bound, so those alone cannot pass a column. */
static void find_bounds(struct verify_column *column, const struct run *run)
{
    const struct run_event *missing = column_missing_event(&column->column, run);
    int cache_misses = run_find_event(run, "cache_misses");
    bool is_raised = false;
    if (!missing)
        column->bound_count = verify_bounds_find(
            column->name, cache_misses < 0 ? "" : run->events[cache_misses].cache, column->bounds);
    for (size_t i = 0; i < column->bound_count; i++)
        is_raised |= column->bounds[i]->min > 0;
    if (!is_raised)
        text_copy(column->reason, sizeof column->reason,
                  missing ? missing->reason : "no load is sure to raise it");
}

/* The screens are the shipped ones, but their columns mean what they do for this user. */
static bool add_screen(struct verifier *verifier, const struct section *section,
                       struct error *error)
{
    const struct setup *setup = verifier->setup;
    struct verify_results *results = verifier->results;
    struct run *run = &verifier->counted.run;
    size_t first = results->column_count;
    size_t index = verifier->screen_count++;
    struct event_set *events = verifier->screens[index].events = xmalloc(sizeof *events);
    event_set_init(events, &setup->resolver);
    if (!add_columns(verifier, index, section_text(section, CONFIG_COLUMNS), error) ||
        !add_columns(verifier, index, section_text(section, CONFIG_EXTRA), error))
        return false;
    memset(run, 0, sizeof *run);
    event_probe_describe(&setup->machine, events, event_probe_all(&setup->machine, events, run),
                         run);
    for (size_t i = first; i < results->column_count; i++)
        find_bounds(&results->columns[i], run);
    return true;
}

static bool add_screens(struct verifier *verifier, struct error *error)
{
    struct config shipped = {0};
    const struct section *section;
    bool ok = config_load(&shipped, "/dev/null", error);
    for (size_t i = 0; ok && (section = config_at(&shipped, SECTION_SCREEN, i)); i++)
        ok = add_screen(verifier, section, error);
    config_free(&shipped);
    return ok;
}

struct placed_load {
    enum load_id id;
    const cpu_set_t *cpus; /* NULL for any CPU */
    struct load_state state;
};

static bool prepare_load(void *context)
{
    struct placed_load *load = context;
    return (!load->cpus || sched_setaffinity(0, sizeof *load->cpus, load->cpus) == 0) &&
           load_prepare(load->id, &load->state);
}

static void run_load(void *context)
{
    struct placed_load *load = context;
    load_run(load->id, &load->state);
}

static char *describe_counters(const struct column *column, const struct load_counts *counted)
{
    struct buffer text = {0};
    FOR_EACH_EVENT (i, column->metric.events) {
        const struct run_event *event = &counted->run.events[i];
        buffer_format(&text, "%s%s = %" PRIu64 ", from %s (%s)", text.length ? "\n" : "",
                      event->name, counted->counts[i].value, event->native, event->encoding);
    }
    return text.data;
}

static struct verify_check unchecked(const char *reason)
{
    return (struct verify_check){
        VERDICT_UNCHECKED, {.quality = QUALITY_UNDEFINED}, xstrdup(reason)};
}

/* Whether a kind of core of a hybrid CPU counts the events that a column cannot do without. */
static bool is_counted_on(const struct column *column, const struct event_set *events, uint32_t pmu)
{
    FOR_EACH_EVENT (i, column->metric.events) {
        const struct event *event = &events->events[i];
        bool is_optional = column_is_topdown(column) && column->topdown.has_memory &&
                           column->topdown.events[SHARE_MEMORY] == i;
        bool counted = !event->partial || is_optional;
        for (size_t term = 0; term < event->term_count; term++)
            counted |= event->terms[term].encoding.only_pmu == pmu;
        if (!counted)
            return false;
    }
    return true;
}

/* An event that some kind of core lacks is always marked partial, but a load stays on one kind. */
static void unmark_partial_events(const struct event_set *events, struct load_counts *counted)
{
    for (size_t i = 0; i < events->length; i++)
        if (events->events[i].partial)
            counted->counts[i].quality &= ~(unsigned)QUALITY_PARTIAL;
}

static struct value value_of(const struct column *column, enum load_id load,
                             const struct count *counts)
{
    /* Over one second, the rate of an event is its count. */
    struct value value = column_cell(column, &(struct line){.counts = counts}, SECOND).value;
    if (column->is_rate)
        value.number *= 1000.0 / LOAD_STEP_INSTRUCTIONS / (double)load_get(load)->steps;
    if (column->kind == COLUMN_BOTTLENECK)
        value.number = topdown_compute(&column->topdown, counts).bottleneck;
    return value;
}

/* No bound divides by a count that its load leaves at 0, so an undefined value is wrong. */
static struct verify_check judge(const struct column *column, const struct bound *bound,
                                 const struct load_counts *counted)
{
    const struct run_event *missing = column_missing_event(column, &counted->run);
    struct value value = value_of(column, bound->load, counted->counts);
    if (missing)
        return unchecked(missing->reason);
    if (value.quality & QUALITY_NOT_SCHEDULED)
        return unchecked("its counters got no time on the PMU");
    if (value.quality & ((QUALITY_UNKNOWN & ~QUALITY_UNDEFINED) | QUALITY_PARTIAL))
        return unchecked("its events were not counted for the whole load");
    if (quality_known(value.quality) && value.number >= bound->min && value.number <= bound->max)
        return (struct verify_check){VERDICT_PASSED, value, NULL};
    return (struct verify_check){VERDICT_WRONG, value, describe_counters(column, counted)};
}

/* Only a right value takes back a wrong one. */
static void set_check(struct verify_check *check, struct verify_check result)
{
    if (check->verdict == VERDICT_WRONG && result.verdict == VERDICT_UNCHECKED) {
        free(result.note);
        return;
    }
    free(check->note);
    *check = result;
}

/* A check of one run, with what it is judged by. */
struct due_check {
    struct verify_check *check;
    const struct column *column;
    const struct bound *bound;
};

/* Lists the checks of a screen that need a load, but for those that this kind of core cannot do. */
static size_t find_due(const struct verifier *verifier, struct verify_run *run, size_t screen,
                       enum load_id load, struct due_check due[CHECKS_MAX])
{
    uint32_t pmu = pmu_support_pmu(&verifier->setup->machine, run->kind);
    size_t count = 0;
    for (size_t i = 0; i < verifier->results->column_count; i++) {
        const struct verify_column *column = &verifier->results->columns[i];
        for (size_t j = 0; column->screen == screen && j < column->bound_count; j++) {
            if (column->bounds[j]->load != load)
                continue;
            if (!is_counted_on(&column->column, verifier->screens[screen].events, pmu))
                run->checks[i][j] = unchecked("this kind of core cannot count it");
            else
                due[count++] =
                    (struct due_check){&run->checks[i][j], &column->column, column->bounds[j]};
        }
    }
    return count;
}

/* Counts a load with all the events of a screen, as the dashboard does, and judges its checks. */
static void check_load(struct verifier *verifier, struct verify_run *run, size_t screen,
                       struct placed_load *load)
{
    const struct verified_screen *shown = &verifier->screens[screen];
    struct load_counts *counted = &verifier->counted;
    struct load_request request = {prepare_load,      run_load,      load,
                                   run->engine,       shown->events, shown->wanted,
                                   verifier->deadline};
    struct due_check due[CHECKS_MAX];
    size_t count = find_due(verifier, run, screen, load->id, due);
    for (int tries = 0; count > 0 && tries < TRIES; tries++) {
        struct error error = {0};
        if (!load_counter_run(&request, &verifier->setup->machine, counted, &error)) {
            for (size_t i = 0; tries == 0 && i < count; i++)
                *due[i].check = unchecked(error.message);
            if (counted->engine_refused && !run->levels)
                run->refusal = error;
            return;
        }
        run->levels = run_levels(&counted->run);
        unmark_partial_events(shown->events, counted);
        for (size_t i = count; i-- > 0;) {
            set_check(due[i].check, judge(due[i].column, due[i].bound, counted));
            if (due[i].check->verdict == VERDICT_PASSED)
                due[i] = due[--count];
        }
    }
}

/* The CPUs of one kind of core that pmctop may run on. */
static cpu_set_t cpus_of_kind(const struct core_pmus *cores, size_t kind)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        CPU_ZERO(&cpus);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && core_pmus_kind_of(cores, cpu) != kind)
            CPU_CLR(cpu, &cpus);
    return cpus;
}

static void add_run(struct verifier *verifier, const char *engine, size_t kind)
{
    const struct core_pmus *cores = &verifier->setup->machine.cores;
    struct verify_run *run = &verifier->results->runs[verifier->results->run_count++];
    struct placed_load load = {0};
    cpu_set_t cpus;
    run->engine = engine;
    run->kind = kind;
    if (core_pmus_are_hybrid(cores)) {
        run->pmu = cores->kinds[kind].name;
        cpus = cpus_of_kind(cores, kind);
        load.cpus = &cpus;
        if (CPU_COUNT(&cpus) == 0)
            error_fail(&run->refusal, "pmctop may not run on any of these cores");
    }
    for (size_t screen = 0; screen < verifier->screen_count; screen++)
        for (load.id = 0; load.id < LOADS && verify_is_usable(run); load.id++)
            check_load(verifier, run, screen, &load);
}

static void add_runs(struct verifier *verifier, const char *chosen)
{
    struct verify_results *results = verifier->results;
    const struct pmu_support *machine = &verifier->setup->machine;
    bool has_bounds = false;
    const char *engine;
    for (size_t i = 0; i < results->column_count; i++)
        has_bounds |= results->columns[i].bound_count > 0;
    if (!has_bounds)
        results->reason =
            machine->has_pmu ? "no hardware event can be counted here" : "this machine has no PMU";
    for (size_t i = 1; has_bounds && (engine = engine_name(i)); i++) {
        bool wanted =
            strcmp(chosen, "auto") == 0 ? strcmp(engine, "proc") != 0 : strcmp(engine, chosen) == 0;
        for (size_t kind = 0; wanted && kind < pmu_support_kinds(machine); kind++)
            add_run(verifier, engine, kind);
    }
}

struct verify_results *verify_run(const struct setup *setup, const char *engine,
                                  struct error *error)
{
    struct verifier *verifier = xcalloc(1, sizeof *verifier);
    struct verify_results *results = xcalloc(1, sizeof *results);
    verifier->setup = setup;
    verifier->results = results;
    verifier->deadline = clock_read(CLOCK_MONOTONIC) + TIME_LIMIT;
    list_changed_sections(&setup->config, &results->changed);
    bool ok = add_screens(verifier, error);
    if (ok)
        add_runs(verifier, engine);
    for (size_t i = 0; i < verifier->screen_count; i++)
        free(verifier->screens[i].events);
    free(verifier);
    if (ok)
        return results;
    verify_free(results);
    return NULL;
}

void verify_free(struct verify_results *results)
{
    for (size_t run = 0; run < results->run_count; run++)
        for (size_t column = 0; column < results->column_count; column++)
            for (size_t i = 0; i < BOUNDS_PER_COLUMN_MAX; i++)
                free(results->runs[run].checks[column][i].note);
    buffer_free(&results->changed);
    free(results);
}

enum check_verdict verify_column_verdict(const struct verify_results *results,
                                         const struct verify_run *run, size_t column,
                                         const char **reason)
{
    const struct verify_column *planned = &results->columns[column];
    *reason = planned->reason[0] ? planned->reason : NULL;
    for (size_t i = 0; i < planned->bound_count; i++) {
        const struct verify_check *check = &run->checks[column][i];
        if (check->verdict == VERDICT_WRONG) {
            *reason = NULL;
            return VERDICT_WRONG;
        }
        if (check->verdict == VERDICT_UNCHECKED && !*reason)
            *reason = check->note;
    }
    return *reason ? VERDICT_UNCHECKED : VERDICT_PASSED;
}

void verify_count_outcomes(const struct verify_results *results, const struct verify_run *run,
                           size_t columns[CHECK_VERDICTS])
{
    const char *reason;
    for (size_t i = 0; verify_is_usable(run) && i < results->column_count; i++)
        columns[verify_column_verdict(results, run, i, &reason)]++;
}

enum check_verdict verify_verdict(const struct verify_results *results)
{
    size_t columns[CHECK_VERDICTS] = {0};
    for (size_t i = 0; i < results->run_count; i++)
        verify_count_outcomes(results, &results->runs[i], columns);
    if (columns[VERDICT_WRONG] > 0)
        return VERDICT_WRONG;
    return columns[VERDICT_PASSED] > 0 ? VERDICT_PASSED : VERDICT_UNCHECKED;
}
