#include "output/report/slowdowns.h"

#include <math.h>

#include "output/report/functions.h"
#include "util/text.h"
#include "view/cause_text.h"
#include "view/quota_format.h"

enum { LISTED_MAX = 20 };

static void write_change(struct page *page, const char *key, struct change_of_level change)
{
    page_open_section(page, FOR_SCRIPTS(key));
    page_value(page, FOR_SCRIPTS("usual"), UNIT_NUMBER, change.usual);
    page_value(page, FOR_SCRIPTS("during"), UNIT_NUMBER, change.during);
    page_close_section(page);
}

static void write_suspects(struct page *page, const struct slowdown_entry *slowdown)
{
    page_open_table(page, FOR_SCRIPTS("suspects"));
    for (size_t i = 0; i < slowdown->suspect_count; i++) {
        const struct suspect *suspect = &slowdown->suspects[i];
        struct value correlation = isnan(suspect->correlation)
                                       ? (struct value){.quality = QUALITY_UNDEFINED}
                                       : (struct value){.number = suspect->correlation};
        page_open_row(page);
        page_target(page, FOR_SCRIPTS("who"), &suspect->target);
        page_value(page, FOR_SCRIPTS("correlation"), UNIT_RATIO, correlation);
        page_text(page, FOR_SCRIPTS("metric"), suspect_column(suspect));
        page_value(page, FOR_SCRIPTS("usual"), UNIT_NUMBER, suspect->activity.usual);
        page_value(page, FOR_SCRIPTS("during"), UNIT_NUMBER, suspect->activity.during);
        if (suspect->measured)
            write_change(page, "took_percent", suspect->took);
        page_close_row(page);
    }
    page_close_table(page, NULL);
}

void slowdown_write_cause(struct page *page, const struct slowdown_entry *slowdown)
{
    const struct cause *cause = &slowdown->cause;
    page_open_section(page, FOR_SCRIPTS("cause"));
    page_text(page, FOR_SCRIPTS("kind"), cause_name(cause->kind));
    page_text(page, FOR_SCRIPTS("evidence"),
              cause->kind == CAUSE_UNKNOWN ? "" : cause_evidence(cause));
    if (slowdown->suspect_count > 0)
        page_target(page, FOR_SCRIPTS("who"), &slowdown->suspects[0].target);
    if (quality_known(cause->share.during.quality))
        write_change(page, "took_percent", cause->share);
    if (slowdown->quota.cgroup) {
        page_text(page, FOR_SCRIPTS("cgroup"), slowdown->quota.cgroup);
        page_value(page, FOR_SCRIPTS("quota_cpus"), UNIT_NUMBER,
                   (struct value){.number = quota_cpus(&slowdown->quota)});
    }
    page_close_section(page);
}

void slowdown_format_cause(char text[CAUSE_TEXT_SIZE], const struct slowdown_entry *slowdown)
{
    const struct cause *cause = &slowdown->cause;
    char part[NOTICE_SIZE];
    text_copy(text, CAUSE_TEXT_SIZE, cause_words(cause->kind));
    if (cause->kind != CAUSE_UNKNOWN)
        text_append(text, CAUSE_TEXT_SIZE, " (%s)", cause_evidence(cause));
    for (size_t i = 0; i < slowdown->suspect_count; i++) {
        const struct suspect *suspect = &slowdown->suspects[i];
        format_target(part, sizeof part, &suspect->target);
        text_append(text, CAUSE_TEXT_SIZE, "%s %s ", i ? "," : ":", part);
        bool was_there = suspect->took.usual.number >= RUNNER_SHARE_MIN;
        format_share(part, sizeof part,
                     was_there ? (struct value){.number = rise_of(suspect->took)}
                               : suspect->took.during);
        if (suspect->measured)
            text_append(text, CAUSE_TEXT_SIZE, "took %s%s", part, was_there ? " more" : "");
        else
            text_append(text, CAUSE_TEXT_SIZE, "r=%.2f", suspect->correlation);
    }
    if (slowdown->quota.cgroup) {
        format_quota_size(part, sizeof part, &slowdown->quota);
        text_append(text, CAUSE_TEXT_SIZE, ": %s on %s", part, slowdown->quota.cgroup);
    }
}

/* People get the figures that were judged. For scripts, `usual` and `during` are those of `metric`.
 */
static void write_figures(struct page *page, const struct slowdown_entry *slowdown)
{
    bool ipc = slowdown->kind == SLOWDOWN_IPC;
    enum unit unit = ipc ? UNIT_RATIO : UNIT_PERCENT;
    struct change_of_level of_metric = ipc ? slowdown->judged : slowdown->wait;
    page_text_as(page, NAME("metric", "METRIC"), ipc ? "ipc" : "wait_percent",
                 ipc                              ? "IPC"
                 : slowdown->kind == SLOWDOWN_CPU ? "CPU%"
                                                  : "RAN%");
    page_value(page, FOR_PEOPLE("FROM"), unit, slowdown->judged.usual);
    page_value(page, FOR_PEOPLE("TO"), unit, slowdown->judged.during);
    page_value(page, FOR_SCRIPTS("usual"), unit, of_metric.usual);
    page_value(page, FOR_SCRIPTS("during"), unit, of_metric.during);
    if (!ipc)
        write_change(page, "ran_percent", slowdown->running);
    if (slowdown->kind == SLOWDOWN_CPU)
        write_change(page, "cpu_percent", slowdown->judged);
}

void slowdown_write_row(struct page *page, const struct slowdown_entry *slowdown)
{
    char cause[CAUSE_TEXT_SIZE];
    slowdown_format_cause(cause, slowdown);
    page_open_row(page);
    page_time(page, NAME("start", "TIME"), slowdown->start);
    page_duration(page, NAME("duration", "FOR"), slowdown->end - slowdown->start);
    page_target(page, NAME("who", "WHO"), slowdown->victim);
    write_figures(page, slowdown);
    slowdown_write_cause(page, slowdown);
    page_text(page, FOR_PEOPLE("CAUSE"), cause);
    write_suspects(page, slowdown);
    functions_write_slowdown(page, slowdown);
    page_close_row(page);
}

/* How many slowdowns of the report's rows are longer than this one, or as long and earlier. */
static size_t rank_of(const struct analysis *analysis, const struct slowdown_entry *slowdown)
{
    size_t rank = 0;
    for (size_t i = 0; i < analysis->slowdowns.length; i++) {
        const struct slowdown_entry *other = &analysis->slowdowns.items[i];
        int order = COMPARE(other->end - other->start, slowdown->end - slowdown->start);
        rank += analysis_has_row(analysis, other->victim) &&
                (order > 0 || (order == 0 && other < slowdown));
    }
    return rank;
}

void slowdowns_write(struct page *page, const struct analysis *analysis)
{
    bool lost_time = false;
    bool correlated = false;
    bool more = analysis->slowdowns.more;
    struct list listed = {0};
    page_open_table(page, NAME("falls", "Slowdowns of the largest consumers"));
    for (size_t i = 0; i < analysis->slowdowns.length; i++) {
        struct slowdown_entry *slowdown = &analysis->slowdowns.items[i];
        if (!analysis_has_row(analysis, slowdown->victim))
            continue;
        if (rank_of(analysis, slowdown) >= LISTED_MAX) {
            more = true;
            continue;
        }
        lost_time |= slowdown->kind == SLOWDOWN_TIME;
        correlated |= slowdown->cause.kind != CAUSE_UNKNOWN && !slowdown->cause.measured;
        slowdown_write_row(page, slowdown);
        list_add(&listed, slowdown);
    }
    page_close_table(page, "None of the largest consumers clearly slowed down.");
    if (lost_time)
        page_note(page, NOTE_REMARK,
                  "RAN%% is the share of its busy time in which a row ran. For the rest, it waited "
                  "or was blocked.");
    if (correlated)
        page_note(page, NOTE_REMARK, "A correlation, such as r, is no proof of cause.");
    if (more)
        page_note(page, NOTE_REMARK,
                  "These are the longest slowdowns. Use --from and --to to see others.");
    functions_write_slowdowns(page, &listed);
    list_free(&listed);
}
