#include "tui/views/tabs/suspects_tab.h"

#include <stdlib.h>
#include <string.h>

#include "tui/widgets/chart.h"
#include "tui/widgets/gains.h"
#include "tui/widgets/stacked_chart.h"
#include "util/text.h"
#include "view/cause_text.h"
#include "view/quota_format.h"

enum { SENTENCE_SIZE = 512 };

static const struct ring *ring_of(const struct open_row *row)
{
    return &context_model(row->view.context)->ring;
}

/* How long before the time that is shown the episode began, and ended. */
static int64_t began_ago(const struct open_row *row)
{
    size_t age = row->search.slowdown.points[row->search.slowdown.onset].age;
    return ring_offset(ring_of(row), age) + ring_at(ring_of(row), age)->duration;
}

static int64_t ended_ago(const struct open_row *row)
{
    return ring_offset(ring_of(row), row->search.slowdown.points[row->search.slowdown.end].age);
}

static void format_start(char time[CLOCK_TEXT_SIZE], const struct open_row *row, size_t point)
{
    const struct snapshot *snapshot = ring_at(ring_of(row), row->search.slowdown.points[point].age);
    clock_format_local(time, snapshot->time - snapshot->duration);
}

static void format_onset(char text[SENTENCE_SIZE], const struct open_row *row)
{
    const struct slowdown *slowdown = &row->search.slowdown;
    char time[CLOCK_TEXT_SIZE];
    format_start(time, row, slowdown->onset);
    text_format(text, SENTENCE_SIZE, "%s %s",
                slowdown->kind == SLOWDOWN_IPC ? "IPC fell at"
                : slowdown->without_onset      ? "Slow since"
                                               : "Slowed at",
                time);
}

static void append_change(char text[SENTENCE_SIZE], enum unit unit, struct change_of_level change)
{
    char before[FORMAT_SIZE];
    char after[FORMAT_SIZE];
    const char *sign = unit == UNIT_PERCENT ? "%" : "";
    format_value(before, unit, change.usual);
    format_value(after, unit, change.during);
    text_append(text, SENTENCE_SIZE, "from %s%s to %s%s", before, sign, after, sign);
}

/* Appends "12% of its busy time, down from 26%". */
static void append_share(char text[SENTENCE_SIZE], const char *whole, struct change_of_level share)
{
    char figure[FORMAT_SIZE];
    format_share(figure, sizeof figure, share.during);
    text_append(text, SENTENCE_SIZE, "%s%s", figure, whole);
    format_share(figure, sizeof figure, share.usual);
    if (quality_known(share.usual.quality))
        text_append(text, SENTENCE_SIZE, ", %s from %s", rise_of(share) < 0 ? "down" : "up",
                    figure);
}

static void draw_slowdown(const struct open_row *row, struct box *rest)
{
    const struct slowdown *slowdown = &row->search.slowdown;
    struct pen pen = pen_take_line(row->view.context->terminal, rest);
    char text[SENTENCE_SIZE];
    char length[FORMAT_SIZE];
    format_onset(text, row);
    pen_write(&pen, STYLE_STRONG, text);
    format_duration(length, began_ago(row) - ended_ago(row));
    text_format(text, sizeof text, ", for %s%s: ", length, ended_ago(row) == 0 ? " so far" : "");
    if (slowdown->kind == SLOWDOWN_IPC) {
        append_change(text, UNIT_RATIO, slowdown->judged);
    } else if (slowdown->kind == SLOWDOWN_CPU) {
        text_append(text, sizeof text, "used ");
        append_share(text, " of a CPU", slowdown->judged);
    } else {
        text_append(text, sizeof text, "ran ");
        append_share(text, " of its busy time", slowdown->judged);
    }
    text_append(text, sizeof text, ".");
    pen_write_wrapped(&pen, rest, 1, STYLE_PLAIN, text);
}

static const char *why_unknown(const struct open_row *row)
{
    const struct suspect_search *search = &row->search;
    if (search->runners.measured)
        return "No loss clearly rose with it.";
    return context_run(row->view.context)->partial_scope
               ? "No other process of those counted clearly rose with it. Not all are counted."
               : "No other process clearly rose with it.";
}

static void draw_cause(const struct open_row *row, struct box *rest)
{
    const struct cause *cause = &row->search.cause;
    struct terminal *terminal = row->view.context->terminal;
    struct pen pen = pen_take_line(terminal, rest);
    char text[SENTENCE_SIZE] = "";
    pen_write(&pen, STYLE_PLAIN, "Cause: ");
    pen_write(&pen, cause->kind == CAUSE_UNKNOWN ? STYLE_PLAIN : STYLE_WARNING,
              cause_words(cause->kind));
    if (cause->kind == CAUSE_UNKNOWN)
        text_format(text, sizeof text, ". %s", why_unknown(row));
    else
        text_format(text, sizeof text, " (%s).", cause_evidence(cause));
    /* The figures of measured runners are in the list of suspects. */
    if (cause->kind == CAUSE_NEIGHBOUR && row->search.runners.measured) {
        if (!cause->measured)
            text_append(text, sizeof text, " Whether a quota throttled it is unknown.");
    } else if (cause_effect(cause->kind) && quality_known(cause->share.during.quality)) {
        text_append(text, sizeof text, " %s for ", cause_effect(cause->kind));
        append_share(text, "", cause->share);
        text_append(text, sizeof text, ".");
    }
    pen_write_wrapped(&pen, rest, 1, STYLE_PLAIN, text);
    const struct quota *quota =
        suspect_search_quota(&row->search, open_row_target(row), ring_of(row));
    if (!quota)
        return;
    pen = pen_take_line(terminal, rest);
    format_quota(text, sizeof text, quota);
    pen_write(&pen, STYLE_PLAIN, "The quota is ");
    pen_write_wrapped(&pen, rest, 1, STYLE_PLAIN, text);
}

static const char *why_no_slowdown(const struct open_row *row)
{
    const struct suspect_search *search = &row->search;
    if (grouping_is_cpus(open_row_target(row)->grouping))
        return "A CPU has no suspects. Open one of its processes.";
    if (search->ipc_steady)
        return search->slowdown.enough_data ? "No slowdown stands out, in its IPC or in its time."
                                            : "No slowdown stands out in its IPC.";
    return search->slowdown.enough_data
               ? "No slowdown stands out."
               : "Too early to tell a slowdown: that takes 8 intervals in which it was busy.";
}

static void on_suspect(void *self, struct click click)
{
    struct open_row *row = self;
    if ((size_t)click.argument < row->search.length)
        open_row_enter_suspect(row, (size_t)click.argument);
}

static void write_suspect(struct open_row *row, struct pen *pen, size_t index)
{
    char name[TARGET_NAME_SIZE];
    const struct suspect *suspect = &row->search.suspects[index];
    int from = pen->x;
    open_row_format_name(name, &suspect->target);
    pen_write(pen, STYLE_WARNING, name);
    click_map_add(row->view.context->clicks,
                  (struct click_area){pen_span(pen, from), on_suspect, row, (int)index});
    if (!suspect->measured)
        pen_format(pen, STYLE_PLAIN, ", correlation %.2f", suspect->correlation);
}

void suspects_tab_draw_brief(struct open_row *row, struct pen pen)
{
    const struct suspect_search *search = &row->search;
    char onset[SENTENCE_SIZE];
    if (!search->slowdown.found)
        return;
    pen_label(&pen, search->length ? "Suspect" : "Cause");
    if (search->length > 0)
        write_suspect(row, &pen, 0);
    else
        pen_write(&pen, search->cause.kind == CAUSE_UNKNOWN ? STYLE_PLAIN : STYLE_WARNING,
                  cause_words(search->cause.kind));
    if (search->length > 0 ? search->cause.measured : search->cause.kind != CAUSE_UNKNOWN)
        pen_format(&pen, STYLE_PLAIN, ", %s", cause_evidence(&search->cause));
    pen_separate(&pen);
    format_onset(onset, row);
    pen_write(&pen, STYLE_STRONG, onset);
}

static void draw_suspects(struct open_row *row, struct box *rest)
{
    const struct context *context = row->view.context;
    const struct suspect_search *search = &row->search;
    if (search->length == 0)
        return;
    struct pen pen = pen_take_line(context->terminal, rest);
    pen_write(&pen, STYLE_FAINT,
              search->runners.measured
                  ? "Who ran in its place, as a share of its busy time:"
                  : "What rose with it. This is a correlation, and no proof of cause:");
    for (size_t i = 0; i < search->length; i++) {
        const struct suspect *suspect = &search->suspects[i];
        char text[SENTENCE_SIZE] = ": ";
        pen = pen_take_line(context->terminal, rest);
        pen_format(&pen, STYLE_PLAIN, "%2zu. ", i + 1);
        write_suspect(row, &pen, i);
        if (suspect->measured) {
            char time[CLOCK_TEXT_SIZE];
            format_start(time, row, search->runners.runners[i].first_point);
            append_share(text, "", suspect->took);
            text_append(text, sizeof text, ", since %s", time);
        } else {
            text_append(text, sizeof text, suspect->kind == ACTIVITY_MISSES ? "misses/s " : "CPU ");
            append_change(text, view_gauge(context->settings, suspect_column(suspect))->unit,
                          suspect->activity);
        }
        pen_write(&pen, STYLE_PLAIN, text);
    }
}

static void append_runner(char text[SENTENCE_SIZE], const char *name, struct value share)
{
    char figure[FORMAT_SIZE];
    format_share(figure, sizeof figure, share);
    if (share.number >= RUNNER_SHARE_MIN)
        text_append(text, SENTENCE_SIZE, "%s%s %s", *text ? ", " : "", name, figure);
}

static int largest_share_first(const void *a, const void *b)
{
    return COMPARE(((const struct runner_share *)b)->share.during.number,
                   ((const struct runner_share *)a)->share.during.number);
}

/* Lists the runners that are not suspects. To share a CPU is normal, so this blames nobody. */
static void draw_other_runners(const struct open_row *row, struct box *rest)
{
    const struct suspect_search *search = &row->search;
    const struct runner_shares *runners = &search->runners;
    char text[SENTENCE_SIZE] = "";
    struct runner_share others[RUNNERS_MAX];
    size_t count = runners->measured ? runners->length - search->length : 0;
    memcpy(others, runners->runners + runners->length - count, count * sizeof *others);
    qsort(others, count, sizeof *others, largest_share_first);
    for (size_t i = 0; i < count; i++) {
        char name[TARGET_NAME_SIZE];
        format_target(name, sizeof name, &others[i].target);
        append_runner(text, name, others[i].share.during);
    }
    if (runners->measured) {
        struct value rest_of_wait = slowdown_loss(&search->slowdown, LOSS_WAIT).during;
        rest_of_wait.number -= runner_shares_named(runners);
        append_runner(text, "not named", rest_of_wait);
    }
    if (!*text)
        return;
    struct pen pen = pen_take_line(row->view.context->terminal, rest);
    pen_write(&pen, STYLE_FAINT, search->length ? "    Also: " : "Who ran in its place: ");
    pen_write_wrapped(&pen, rest, 1, STYLE_PLAIN, text);
}

static void draw_present(const struct open_row *row, struct box *rest)
{
    const struct slowdown *slowdown = &row->search.slowdown;
    struct terminal *terminal = row->view.context->terminal;
    struct pen pen = pen_take_line(terminal, rest);
    pen_write(&pen, STYLE_FAINT, why_no_slowdown(row));
    if (slowdown->length == 0)
        return;
    char length[FORMAT_SIZE];
    char text[SENTENCE_SIZE];
    format_duration(length, began_ago(row));
    text_format(text, sizeof text, "In the last %s, it ran ", length);
    append_share(text, " of its busy time.", slowdown->judged);
    pen = pen_take_line(terminal, rest);
    pen_write(&pen, STYLE_PLAIN, text);
}

static double own_wait_percent(const struct point *point, const void *context)
{
    (void)context;
    return 100 * point->busy.own_wait / point->weight;
}

static void draw_own_wait(const struct open_row *row, struct box *rest)
{
    enum { LEAST_PERCENT = 10 };
    const struct suspect_search *search = &row->search;
    if (!search->runners.measured)
        return;
    double wait = slowdown_means(&search->slowdown, own_wait_percent, NULL).during.number;
    if (wait < LEAST_PERCENT)
        return;
    struct pen pen = pen_take_line(row->view.context->terminal, rest);
    pen_format(&pen, STYLE_FAINT,
               "Not counted as busy: its tasks waited for each other, WAIT%% %.0f.", wait);
}

static void draw_limit(const struct open_row *row, struct box *rest)
{
    const struct suspect_search *search = &row->search;
    if (search->slowdown.kind != SLOWDOWN_TIME || search->slowdown.length == 0 ||
        context_run(row->view.context)->per_cpu ||
        slowdown_loss(&search->slowdown, LOSS_WAIT).during.number < 5 * RUNNER_SHARE_MIN)
        return;
    struct pen pen = pen_take_line(row->view.context->terminal, rest);
    pen_write(&pen, STYLE_FAINT, "Only --engine bpf measures who ran in its place.");
}

static void draw_gains(const struct open_row *row, struct box *rest)
{
    enum { GAINS_SHOWN = 3 };
    const struct function_gains *gains = &row->gains;
    struct terminal *terminal = row->view.context->terminal;
    if (!gains->compared)
        return;
    struct pen pen = pen_take_line(terminal, rest);
    pen_write(&pen, STYLE_FAINT,
              gains->gained ? "Its own functions that gained, against the time before:"
                            : "None of its own functions clearly gained against the time before.");
    for (size_t i = 0; i < MIN(gains->gained, (size_t)GAINS_SHOWN); i++) {
        pen = pen_take_line(terminal, rest);
        pen_take(&pen, 4);
        gains_write(&pen, gains, i);
    }
}

/* Draws the open row's chart above the first suspect's, on one time axis. */
static void draw_charts(struct open_row *row, struct box box)
{
    const struct context *context = row->view.context;
    const struct suspect_search *search = &row->search;
    const struct suspect *first = &search->suspects[0];
    bool both = search->length > 0 && !first->target.entity->outside;
    char name[TARGET_NAME_SIZE];
    struct chart chart = {*open_row_target(row), view_gauge(context->settings, "ipc"), name,
                          .shares_axis = both, .zoomed_out = row->zoomed_out};
    if (search->slowdown.found) {
        chart.slowdown_began = began_ago(row);
        chart.slowdown_ended = ended_ago(row);
    }
    open_row_format_name(name, &chart.target);
    box_take_lines(&box, box.height > 10);
    struct box upper = box_take_lines(&box, both ? box.height / 2 : MIN(box.height, 11));
    if (search->slowdown.kind == SLOWDOWN_IPC)
        chart_draw(context, &chart, upper);
    else
        stacked_chart_draw(context, &chart, upper);
    if (!both)
        return;
    chart.target = first->target;
    chart.column = view_gauge(context->settings, suspect_column(first));
    chart.shares_axis = false;
    open_row_format_name(name, &chart.target);
    chart_draw(context, &chart, box);
}

static void draw(struct open_row *row, struct box box)
{
    if (row->search.slowdown.found) {
        draw_slowdown(row, &box);
        draw_cause(row, &box);
        draw_suspects(row, &box);
    } else {
        draw_present(row, &box);
    }
    draw_other_runners(row, &box);
    draw_own_wait(row, &box);
    draw_limit(row, &box);
    draw_gains(row, &box);
    draw_charts(row, box);
}

static int height(const struct open_row *row, int available)
{
    (void)row;
    (void)available;
    return 24;
}

const struct tab suspects_tab = {"Suspects", "Show when the open row slowed down, and the cause",
                                 draw, height};
