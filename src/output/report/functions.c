#include "output/report/functions.h"

#include <string.h>

#include "util/text.h"
#include "view/profile_format.h"

enum { SLOWDOWN_GAINS_MAX = 5, DIFF_CHANGES_DEFAULT = 10 };

static void write_function(struct page *page, const struct record *record, struct line line)
{
    const struct columns *columns = &record->view->function_columns;
    page_open_row(page);
    for (const struct column *column = columns->items; column < columns->items + columns->length;
         column++) {
        struct cell cell = column_cell(column, &line, 0);
        if (cell.text)
            page_text(page, FOR_PEOPLE(column->heading), cell.text);
        else if (column->kind != COLUMN_HISTORY)
            page_value(page, FOR_PEOPLE(column->heading), column_unit(column, &line), cell.value);
    }
    page_close_row(page);
}

void functions_write_largest(struct page *page, const struct record *record)
{
    const struct result *result = record->result;
    char text[PROFILE_TEXT_SIZE];
    page_open_table(page, FOR_PEOPLE("Largest functions"));
    for (size_t i = 0; i < result->length; i++)
        write_function(page, record, line_of_row(result->entries[i].row, result->grouping));
    page_close_table(page, result->ran ? "No function matches the filter." : NULL);
    format_result_profile(text, result);
    page_note(page, NOTE_REMARK, "%s", text);

    page_profile(page, "profile", record->model->run, result->snapshot);
    page_open_table(page, FOR_SCRIPTS("functions"));
    for (size_t i = 0; i < result->length; i++)
        page_line(page, NULL, record, line_of_row(result->entries[i].row, result->grouping));
    page_close_table(page, NULL);
}

/* Adds the cells of a change to the open row. */
static void write_change(struct page *page, const struct function_gains *gains,
                         const struct function_change *change, bool per_run)
{
    enum unit unit = gains->in_nanoseconds ? UNIT_TIME : UNIT_EVENTS;
    page_value(page, NAME("before", per_run ? "FROM" : "FROM/s"), unit, change->amount[BEFORE]);
    page_value(page, NAME("after", per_run ? "TO" : "TO/s"), unit, change->amount[AFTER]);
    page_value(page, NAME("before_percent", "FROM%"), UNIT_PERCENT, change->share[BEFORE]);
    page_value(page, NAME("after_percent", "TO%"), UNIT_PERCENT, change->share[AFTER]);
    page_count(page, FOR_SCRIPTS("before_samples"), change->samples[BEFORE]);
    page_count(page, FOR_SCRIPTS("after_samples"), change->samples[AFTER]);
    page_flag(page, FOR_SCRIPTS("only_share"), change->only_share);
    const char *words[2][2] = {{"LOST", "smaller share"}, {"GAINED", "larger share"}};
    page_text_as(page, NAME("verdict", "VERDICT"), change->gained ? "gained" : "lost",
                 words[change->gained][change->only_share]);
    page_text(page, NAME("object", "OBJECT"), change->function->object);
    page_text(page, NAME("function", "FUNCTION"), change->function->name);
}

void functions_write_slowdown(struct page *page, const struct slowdown_entry *slowdown)
{
    const struct function_gains *gains = &slowdown->gains;
    if (!gains->compared)
        return;
    page_text(page, FOR_SCRIPTS("profile_event"), gains->event);
    page_open_table(page, FOR_SCRIPTS("functions"));
    for (size_t i = 0; i < MIN(gains->gained, (size_t)SLOWDOWN_GAINS_MAX); i++) {
        page_open_row(page);
        write_change(page, gains, &gains->items[i], false);
        page_close_row(page);
    }
    page_close_table(page, NULL);
}

void functions_write_slowdowns(struct page *page, const struct list *slowdowns)
{
    bool compared = false;
    for (size_t i = 0; i < slowdowns->length; i++)
        compared |= ((const struct slowdown_entry *)slowdowns->items[i])->gains.compared;
    if (!compared)
        return;
    page_open_table(page,
                    FOR_PEOPLE("Functions that gained in a slowdown, against the time before"));
    for (size_t at = 0; at < slowdowns->length; at++) {
        const struct slowdown_entry *slowdown = slowdowns->items[at];
        const struct function_gains *gains = &slowdown->gains;
        char event[NAME_SIZE];
        format_profile_event(event, gains->event);
        for (size_t i = 0; i < MIN(gains->gained, (size_t)SLOWDOWN_GAINS_MAX); i++) {
            page_open_row(page);
            page_time(page, FOR_PEOPLE("TIME"), slowdown->start);
            page_target(page, FOR_PEOPLE("WHO"), slowdown->victim);
            page_text(page, FOR_PEOPLE("EVENT"), event);
            write_change(page, gains, &gains->items[i], false);
            page_close_row(page);
        }
    }
    page_close_table(page, "No function gained by more than the sampling noise.");
}

const struct profile *functions_profile(const struct summary *summary)
{
    const struct profile *profile = summary->model.totals->sum->profile;
    return profile_covers(profile, NULL, GROUP_PROCESS, false) ? profile : NULL;
}

/* Whether the profile is of whole runs of a launched command, and of nothing else. */
static bool is_job(const struct summary *summary)
{
    return summary->finished_runs == summary->runs && profile_spans(summary->model.totals->sum);
}

static void write_obstacle(struct page *page, const struct profile *const profiles[SIDES])
{
    char reason[NOTICE_SIZE];
    char events[SIDES][NAME_SIZE];
    for (int side = 0; side < SIDES; side++)
        format_profile_event(events[side], profiles[side] ? profiles[side]->info.event : "");
    if (!profiles[BEFORE] || !profiles[AFTER])
        text_format(reason, sizeof reason,
                    "only the %s recording has profiles. Fix: record both with --profile",
                    profiles[BEFORE] ? "first" : "second");
    else if (strcmp(events[BEFORE], events[AFTER]) != 0)
        text_format(reason, sizeof reason,
                    "the first recording sampled %s, and the second %s. Fix: record both with the "
                    "same --profile-event",
                    events[BEFORE], events[AFTER]);
    else if (!profiles_are_comparable(profiles[BEFORE], profiles[AFTER]))
        text_copy(reason, sizeof reason,
                  "only one recording sampled the kernel too. Fix: record both as the same user");
    else
        text_copy(reason, sizeof reason, "one recording was sampled for no time");
    page_text(page, FOR_SCRIPTS("functions_not_compared"), reason);
    page_note(page, NOTE_CONCLUSION, "Functions are not compared, because %s.", reason);
}

void functions_write_changes(struct page *page, const struct view *view,
                             const struct function_gains *gains, bool per_run)
{
    struct query query = view ? view_query(view) : (struct query){0};
    bool filters = grouping_is_functions(query.grouping);
    size_t limit = filters && query.limit ? query.limit : DIFF_CHANGES_DEFAULT;
    size_t found[2] = {0};
    query.filter.columns = NULL;
    struct matcher *matcher = matcher_new(&query.filter, GROUP_FUNCTION, 0);
    page_open_table(page, NAME("functions", per_run ? "Functions that changed, for each run"
                                                    : "Functions that changed"));
    for (size_t i = 0; i < gains->length; i++) {
        const struct function_change *change = &gains->items[i];
        if ((filters && !matcher_test(matcher, &(struct row){.entity = change->function})) ||
            ++found[change->gained] > limit)
            continue;
        page_open_row(page);
        write_change(page, gains, change, per_run);
        page_close_row(page);
    }
    matcher_free(matcher);
    page_close_table(page, gains->length ? "No function that changed matches the filter."
                                         : "No function changed by more than the sampling noise.");
    bool more = MAX(found[false], found[true]) > limit;
    if (more)
        page_note(page, NOTE_REMARK, "These are the largest of %zu changes.%s",
                  found[false] + found[true],
                  view ? " Use -g function --limit N to see more." : "");
    page_flag(page, FOR_SCRIPTS("more_functions"), more);
    page_text(page, FOR_SCRIPTS("functions_per"), per_run ? "run" : "second");
}

void functions_write_diff(struct page *page, const struct view *view, const struct side *sides)
{
    const struct summary *summaries[SIDES] = {&sides[BEFORE].summary, &sides[AFTER].summary};
    const struct profile *profiles[SIDES] = {functions_profile(summaries[BEFORE]),
                                             functions_profile(summaries[AFTER])};
    if (!profiles[BEFORE] && !profiles[AFTER])
        return;
    struct function_gains gains = {0};
    bool jobs = profiles[BEFORE] && profiles[AFTER] && is_job(summaries[BEFORE]) &&
                is_job(summaries[AFTER]);
    if (jobs)
        function_gains_of_jobs(&gains, profiles[BEFORE], profiles[AFTER],
                               (size_t[]){summaries[BEFORE]->runs, summaries[AFTER]->runs});
    else
        function_gains_find(&gains, profiles[BEFORE], profiles[AFTER]);
    if (gains.compared)
        functions_write_changes(page, view, &gains, jobs);
    else
        write_obstacle(page, profiles);
    for (int side = 0; gains.compared && side < SIDES; side++) {
        const struct summary *summary = summaries[side];
        char text[PROFILE_TEXT_SIZE];
        format_profile(text, profiles[side],
                       profile_counted(profiles[side], &(struct target){0}, &summary->header.run,
                                       summary->model.totals->sum));
        page_note(page, NOTE_REMARK, "%s: %s", side == BEFORE ? "Before" : "After", text);
    }
    function_gains_free(&gains);
}
