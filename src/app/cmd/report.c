#include "app/cmd/report.h"

#include <stdlib.h>

#include "app/message.h"
#include "app/source/recording_view.h"
#include "output/report/report.h"
#include "util/alloc.h"

enum { ROWS_DEFAULT = 10 };

/* Waiting and switches tell of a program's neighbours, and would differ between any two runs. */
static const char diff_columns[] = "cpu,instructions,ipc,cache_misses,mpki,page_faults";
static const char report_columns[] = "cpu,ipc,cache_misses,mpki,wait,page_faults,context_switches";

struct reporting {
    bool diff;
    struct view view;
    struct feed feeds[SIDES];
    struct side sides[SIDES];
    struct result results[SIDES];
    struct page page;
};

static bool find_largest(struct reporting *reporting, int side, enum grouping grouping,
                         struct result *result, struct error *error)
{
    struct query query = view_query(&reporting->view);
    query.totals = true;
    query.grouping = grouping;
    query.limit = query.limit || reporting->diff ? query.limit : ROWS_DEFAULT;
    return query_run(&reporting->sides[side].summary.model, &query, result) ||
           error_no_memory(error);
}

static bool write_report(struct reporting *reporting, struct error *error)
{
    const struct view *view = &reporting->view;
    struct side *side = &reporting->sides[BEFORE];
    struct analysis *analysis = &side->analysis;
    struct result *results = reporting->results;
    bool tasks = grouping_is_tasks(view->options.grouping);
    struct report report = {reporting->feeds[BEFORE].name, view, side, &results[0],
                            .commands = tasks ? &results[1] : NULL};
    if (!find_largest(reporting, BEFORE, view->options.grouping, &results[0], error) ||
        !find_largest(reporting, BEFORE, GROUP_COMMAND, &results[1], error))
        return false;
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
    if (!analysis_run(analysis, &side->summary, reporting->feeds[BEFORE].reader, error))
        return false;
    report_write(&reporting->page, &report);
    return true;
}

/* What barely ran differs between any two recordings. */
static void add_busy(struct analysis *analysis, const struct result *result, size_t index,
                     double min_cpu)
{
    const struct row *row = index < result->length ? result->entries[index].row : NULL;
    if (row && 100 * (double)row->counts[EVENT_TASK_CLOCK].value >=
                   min_cpu * (double)result->snapshot->duration)
        analysis_add(analysis, (struct target){row->entity, result->grouping, false});
}

static bool write_diff(struct reporting *reporting, struct error *error)
{
    const struct view_options *options = &reporting->view.options;
    struct side *sides = reporting->sides;
    struct analysis *analysis = &sides[BEFORE].analysis;
    enum grouping grouping =
        grouping_is_sums(options->grouping) ? options->grouping : GROUP_COMMAND;
    for (int side = 0; side < SIDES; side++)
        if (!find_largest(reporting, side, grouping, &reporting->results[side], error))
            return false;
    for (size_t i = 0; i < (size_t)SIDES * (ANALYSIS_TARGETS_MAX + 1); i++)
        add_busy(analysis, &reporting->results[i % SIDES], i / SIDES, options->min_cpu);
    /* The total of a whole machine has all that else went on there. */
    if (sides[BEFORE].summary.header.run.narrow && sides[AFTER].summary.header.run.narrow &&
        analysis->length != 1 && analysis->length < ANALYSIS_TARGETS_MAX &&
        filter_is_empty(options->filter))
        analysis->length++;
    sides[AFTER].analysis = *analysis;
    for (int side = 0; side < SIDES; side++)
        if (!analysis_run(&sides[side].analysis, &sides[side].summary,
                          reporting->feeds[side].reader, error))
            return false;
    diff_write(&reporting->page, &reporting->view, sides,
               (const char *[]){reporting->feeds[BEFORE].name, reporting->feeds[AFTER].name});
    return true;
}

static bool summary_side(struct reporting *reporting, int side, struct error *error)
{
    struct summary *summary = &reporting->sides[side].summary;
    if (!summary_run(summary, reporting->feeds[side].reader, error))
        return false;
    if (summary->damage.bytes || summary->damage.snapshots)
        message(
            "%s is damaged: %llu bytes cannot be read, and %llu intervals are known to be missing",
            reporting->feeds[side].name, (unsigned long long)summary->damage.bytes,
            (unsigned long long)summary->damage.snapshots);
    return true;
}

static bool compose(struct reporting *reporting, struct setup *setup, struct options *options,
                    struct error *error)
{
    struct feed *after = &reporting->feeds[AFTER];
    options->view.usual_columns = options->diff ? diff_columns : report_columns;
    page_init(&reporting->page, reporting->page.out, options->format, options->view.ascii);
    reporting->feeds[BEFORE].rereads = after->rereads = true;
    if (!playback_open(&reporting->feeds[BEFORE], &reporting->view, MEDIUM_DATA,
                       options->operands[0], options, setup, error) ||
        !summary_side(reporting, BEFORE, error))
        return false;
    if (!options->view.sort)
        reporting->view.sort = reporting->view.cpu;
    if (!options->diff)
        return write_report(reporting, error);
    if (!playback_open_file(after, options->operands[1], options, error))
        return false;
    reader_select(after->reader, &setup->events);
    return summary_side(reporting, AFTER, error) && write_diff(reporting, error);
}

bool reporting_run(struct buffer *out, struct setup *setup, struct options *options,
                   struct error *error)
{
    struct reporting *reporting = xcalloc(1, sizeof *reporting);
    if (!reporting)
        return error_no_memory(error);
    reporting->diff = options->diff;
    reporting->page.out = out;
    bool done = compose(reporting, setup, options, error);
    for (int side = 0; side < SIDES; side++) {
        analysis_free(&reporting->sides[side].analysis);
        result_free(&reporting->results[side]);
        summary_free(&reporting->sides[side].summary);
        feed_close(&reporting->feeds[side]);
    }
    free(reporting);
    return done;
}
