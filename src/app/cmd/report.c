/* `pmctop report`: summarises a recording, or compares two recordings. */
#include <stdlib.h>

#include "app/message.h"
#include "app/source/recording_source.h"
#include "app/source/recording_view.h"
#include "output/report/functions.h"
#include "output/report/report.h"
#include "util/alloc.h"
#include "view/function_columns.h"

enum { ROWS_DEFAULT = 10, FUNCTIONS_IN_BRIEF = 5 };

/* A comparison omits waiting and switches, which depend on what else ran on the machine. */
static const char diff_columns[] = "cpu,instructions,ipc,cache_misses,mpki,page_faults";
static const char report_columns[] = "cpu,ipc,cache_misses,mpki,wait,page_faults,context_switches";

struct report_state {
    bool diff;
    bool for_people;
    bool full;
    struct view view;
    struct snapshot_source *sources[SIDES];
    struct side sides[SIDES];
    struct result results[SIDES];
    struct result programs;
    struct result functions;
    struct incidents incidents;
    struct report_charts charts;
    struct diff compared;
    struct page page;
};

static void find_largest(struct report_state *state, int side, enum grouping grouping,
                         struct result *result)
{
    struct query query = view_query(&state->view);
    query.totals = true;
    query.grouping = grouping;
    query.limit = query.limit || state->diff ? query.limit : ROWS_DEFAULT;
    query_run(&state->sides[side].summary.model, &query, result);
}

/* The filter and the order are about the consumers, so they leave these functions alone. */
static const struct result *find_functions(struct report_state *state)
{
    const struct summary *summary = &state->sides[BEFORE].summary;
    struct query query = {GROUP_FUNCTION, .totals = true, .any_profile = true,
                          .limit = state->full ? ROWS_DEFAULT : FUNCTIONS_IN_BRIEF,
                          .order = column_order(function_column_default_sort(), false, 0)};
    query_run(&summary->model, &query, &state->functions);
    return state->functions.profile ? &state->functions : NULL;
}

static bool write_functions(struct report_state *state)
{
    struct result *functions = &state->functions;
    find_largest(state, BEFORE, GROUP_FUNCTION, functions);
    report_write(&state->page,
                 &(struct report){state->sources[BEFORE]->name, &state->view, &state->sides[BEFORE],
                                  functions, .functions = functions, .full = state->full});
    return true;
}

/* A server of many processes suffers as a whole, so the largest programs are searched too. */
static void add_programs(struct report_state *state)
{
    find_largest(state, BEFORE, GROUP_PROGRAM, &state->programs);
    for (size_t i = 0; i < state->programs.length; i++)
        analysis_add_program(&state->sides[BEFORE].analysis, state->programs.entries[i].row);
}

static bool write_report(struct report_state *state, struct error *error)
{
    const struct view *view = &state->view;
    struct side *side = &state->sides[BEFORE];
    struct analysis *analysis = &side->analysis;
    struct result *results = state->results;
    bool tasks = grouping_is_tasks(view->options.grouping);
    struct report report = {state->sources[BEFORE]->name,
                            view,
                            side,
                            &results[0],
                            .commands = tasks ? &results[1] : NULL,
                            .functions = find_functions(state),
                            .incidents = &state->incidents,
                            .charts = state->page.writer->chart ? &state->charts : NULL,
                            .full = state->full};
    find_largest(state, BEFORE, view->options.grouping, &results[0]);
    find_largest(state, BEFORE, state->for_people ? GROUP_PROGRAM : GROUP_COMMAND, &results[1]);
    analysis_add(analysis, (struct target){0}); /* the total */
    analysis->min_cpu = view->options.min_cpu;
    for (size_t i = 0; i < results[0].length; i++)
        analysis_add(analysis, (struct target){results[0].entries[i].row->entity,
                                               results[0].grouping, false});
    for (size_t i = 0; i < view->columns.length && analysis->metric_count < ANALYSIS_METRICS_MAX;
         i++) {
        const struct column *column = &view->columns.items[i];
        if (column->kind != COLUMN_METRIC ||
            column_missing_event(column, &side->summary.header.run))
            continue;
        report.analysed[analysis->metric_count] = column;
        analysis->metrics[analysis->metric_count++] = &column->metric;
    }
    if (!grouping_is_sums(view->options.grouping))
        add_programs(state);
    analysis->finds_slowdowns = true;
    struct reader *reader = state->sources[BEFORE]->reader;
    if (!analysis_run(analysis, &side->summary, reader, error))
        return false;
    state->incidents = incidents_find(&analysis->slowdowns);
    if (report.charts &&
        !report_charts_fill(&state->charts, &state->incidents, &side->summary, reader, error))
        return false;
    report_write(&state->page, &report);
    return true;
}

/* Skips a row that barely ran, because such rows differ between any two recordings. */
static void add_busy(struct analysis *analysis, const struct result *result, size_t index,
                     double min_cpu)
{
    const struct row *row = index < result->length ? result->entries[index].row : NULL;
    if (row && 100 * (double)row->counts[EVENT_TASK_CLOCK].value >=
                   min_cpu * (double)result->snapshot->duration)
        analysis_add(analysis, (struct target){row->entity, result->grouping, false});
}

static bool write_diff(struct report_state *state, struct error *error)
{
    const struct view_options *options = &state->view.options;
    struct side *sides = state->sides;
    struct analysis *analysis = &sides[BEFORE].analysis;
    enum grouping grouping =
        grouping_is_sums(options->grouping) ? options->grouping : GROUP_COMMAND;
    for (int side = 0; side < SIDES && !grouping_is_functions(options->grouping); side++)
        find_largest(state, side, grouping, &state->results[side]);
    for (size_t i = 0; i < (size_t)SIDES * (ANALYSIS_TARGETS_MAX + 1); i++)
        add_busy(analysis, &state->results[i % SIDES], i / SIDES, options->min_cpu);
    /* Totals are compared only for narrow scopes: a machine's total includes unrelated work. */
    struct diff *diff = &state->compared;
    diff->listed = analysis->length;
    diff->is_cut = analysis->overflowed ||
                   (options->limit && MAX(state->results[BEFORE].length,
                                          state->results[AFTER].length) == options->limit);
    diff->total = -1;
    if (sides[BEFORE].summary.header.run.partial_scope &&
        sides[AFTER].summary.header.run.partial_scope) {
        diff->listed += analysis->length != 1 && analysis->length < ANALYSIS_TARGETS_MAX &&
                        filter_is_empty(options->filter);
        diff->total = (int)analysis->length++;
    }
    sides[AFTER].analysis = *analysis;
    for (int side = 0; side < SIDES; side++)
        if (!analysis_run(&sides[side].analysis, &sides[side].summary, state->sources[side]->reader,
                          error))
            return false;
    for (int side = 0; side < SIDES; side++)
        diff->names[side] = state->sources[side]->name;
    diff->view = &state->view;
    diff->sides = sides;
    return diff_write(&state->page, diff, error);
}

/* The events of the gates join those of the view, before any snapshot is read. */
static bool find_gated(struct diff *diff, struct event_set *events, struct error *error)
{
    for (size_t i = 0; i < diff->gates->length; i++) {
        const struct gate *gate = &diff->gates->items[i];
        size_t event = EVENT_TASK_CLOCK;
        bool is_wall_time = name_equal(gate->measure, MEASURE_WALL_TIME);
        if (name_equal(gate->measure, MEASURE_PEAK_RSS))
            return error_usage(error, "--fail-above: a recording has memory only at the ends of "
                                      "intervals, and no peak. Fix: use pmctop compare");
        if (!is_wall_time && !name_equal(gate->measure, MEASURE_CPU_TIME) &&
            !gate_find_event(gate, events, &event, error))
            return false;
        diff->gated[i] = is_wall_time ? SUMMED_DURATION : (int)event;
    }
    return true;
}

static bool summarise(struct report_state *state, int side, struct error *error)
{
    struct summary *summary = &state->sides[side].summary;
    if (!summary_run(summary, state->sources[side]->reader, error))
        return false;
    if (summary->damage.bytes || summary->damage.snapshots)
        message(
            "%s is damaged: %llu bytes cannot be read, and %llu intervals are known to be missing",
            state->sources[side]->name, (unsigned long long)summary->damage.bytes,
            (unsigned long long)summary->damage.snapshots);
    return true;
}

static bool read_and_write(struct report_state *state, struct setup *setup, struct options *options,
                           struct error *error)
{
    struct snapshot_source **sources = state->sources;
    options->view.default_columns = options->diff ? diff_columns : report_columns;
    options->view.finds_causes = !options->diff;
    page_init(&state->page, state->page.out, options->format, options->view.ascii);
    sources[BEFORE] = recording_source_open(options->operands[0], options, true, error);
    if (!sources[BEFORE] ||
        !recording_view_init(&state->view, MEDIUM_DATA, sources[BEFORE], options, setup, error) ||
        !find_gated(&state->compared, &setup->events, error))
        return false;
    struct filter_needs filter = view_filter_needs(&state->view);
    if (filter.compares && options->diff && grouping_is_functions(options->view.grouping))
        return error_usage(error, "--filter: the functions of --diff have no columns to compare");
    if (*filter.fault.message)
        message("--filter: %s", filter.fault.message);
    reader_select(sources[BEFORE]->reader, &setup->events);
    if (!summarise(state, BEFORE, error))
        return false;
    bool functions = grouping_is_functions(options->view.grouping);
    if (!options->view.sort && !functions)
        state->view.sort = state->view.cpu;
    if (!options->diff)
        return functions ? write_functions(state) : write_report(state, error);
    sources[AFTER] = recording_source_open(options->operands[1], options, true, error);
    if (!sources[AFTER] ||
        (functions && !recording_view_require_profiles(sources[AFTER], true, error)))
        return false;
    reader_select(sources[AFTER]->reader, &setup->events);
    return summarise(state, AFTER, error) && write_diff(state, error);
}

static bool print_report(struct buffer *out, struct setup *setup, struct options *options,
                         struct error *error)
{
    struct report_state *state = xcalloc(1, sizeof *state);
    state->diff = options->diff;
    state->for_people = options->format->medium == MEDIUM_TABLE;
    state->full = options->full || options->format != output_format_at(0);
    state->compared.gates = &options->gates;
    state->page.out = out;
    bool ok = read_and_write(state, setup, options, error);
    for (int side = 0; side < SIDES; side++) {
        analysis_free(&state->sides[side].analysis);
        result_free(&state->results[side]);
        summary_free(&state->sides[side].summary);
        snapshot_source_close(state->sources[side]);
    }
    incidents_free(&state->incidents);
    result_free(&state->programs);
    result_free(&state->functions);
    free(state);
    return ok;
}

static bool check(const struct options *options, struct error *error)
{
    enum grouping grouping = options->view.grouping;
    char sums[GROUPING_LIST_SIZE];
    grouping_list_sums(sums, "function");
    if (options->gates.length > 0 && !options->diff)
        return error_usage(error, "--fail-above needs --diff, and two recordings");
    return !options->diff || grouping_is_sums(grouping) || grouping == GROUP_PROCESS ||
           grouping_is_functions(grouping) || error_usage(error, "--diff compares by %s", sums);
}

const struct command cmd_report = {
    .name = "report",
    .usage = "FILE [FILE]",
    .summary = "Summarise a recording, or compare two with --diff",
    .description =
        "Summarise the recording in FILE: who slowed down, when and why, and which processes "
        "used the most CPU. With --diff and two files, show what changed from the first "
        "recording to the second.",
    .examples = "  pmctop report night.pmc --from -1h           Summarise the last hour\n"
                "  pmctop report night.pmc --format html -o night.html\n"
                "                                               Make a page to hand over\n"
                "  pmctop report --diff before.pmc after.pmc    Compare two recordings\n",
    .options = {TABLE_OPTIONS, OPTION_FROM, OPTION_TO, OPTION_FULL, OPTION_DIFF, OPTION_FAIL_ABOVE},
    .operand = OPERAND_INPUT_RECORDING,
    .max_operands = 2,
    .check = check,
    .prints_report = true,
    .print = print_report,
};
