#include "output/report/recording_info.h"

#include <string.h>

#include "analysis/compare.h"
#include "util/text.h"

/* The facts about a machine that can affect the counts. People get only these; scripts get all. */
static const char *const relevant_facts[] = {"cpu",     "cpus",   "topology", "caches",
                                             "smt",     "kernel", "governor", "hypervisor",
                                             "version", "scope"};

static bool is_relevant(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(relevant_facts); i++)
        if (strcmp(relevant_facts[i], key) == 0)
            return true;
    return false;
}

void recording_info_format_period(struct page *page, char text[PERIOD_TEXT_SIZE],
                                  struct period period)
{
    char start[CLOCK_TEXT_SIZE];
    char end[CLOCK_TEXT_SIZE];
    time_t seconds = (time_t)(period.end / SECOND);
    struct tm parts = {.tm_zone = ""};
    localtime_r(&seconds, &parts);
    clock_format_date(start, period.start);
    clock_format_date(end, period.end);
    page->shows_dates |= strncmp(start, end, strlen("2026-12-25")) != 0;
    page_format_time(page, end, period.end);
    text_format(text, PERIOD_TEXT_SIZE, "%s to %s %s", start, end, parts.tm_zone);
}

static void write_period(struct page *page, const struct summary *summary)
{
    char span[FORMAT_SIZE];
    char intervals[FORMAT_SIZE];
    char text[NOTICE_SIZE];
    recording_info_format_period(page, text, summary->period);
    page_text(page, FOR_PEOPLE("time"), text);
    format_duration(span, summary->model.totals->sum->duration);
    format_exact(intervals, summary->snapshots);
    text_format(text, sizeof text, "%s, in %s interval%s", span, intervals,
                summary->snapshots == 1 ? "" : "s");
    if (summary->runs > 1)
        text_append(text, sizeof text, " of %zu runs", summary->runs);
    page_text(page, FOR_PEOPLE("recorded"), text);
    page_time(page, FOR_SCRIPTS("start"), summary->period.start);
    page_time(page, FOR_SCRIPTS("end"), summary->period.end);
    page_duration(page, FOR_SCRIPTS("duration"), summary->model.totals->sum->duration);
    page_count(page, FOR_SCRIPTS("intervals"), summary->snapshots);
    page_count(page, FOR_SCRIPTS("runs"), summary->runs);
}

void recording_info_write(struct page *page, const char *name, const struct summary *summary,
                          unsigned parts)
{
    const struct run_header *header = &summary->header;
    bool brief = !(parts & INFO_MACHINE);
    char engine[NAME_SIZE];
    page_text(page, NAME("file", "file"), name);
    write_period(page, summary);
    page_text(page, NAME("command_line", parts & INFO_COMMAND_LINE ? "command line" : NULL),
              header->command_line);
    page_text(page, NAME("host", "host"), header->run.host);
    page_text(page, FOR_SCRIPTS("engine"), header->run.engine);
    page_text(page, FOR_SCRIPTS("levels"), run_levels(&header->run));
    text_format(engine, sizeof engine, "%s, %s", header->run.engine, run_levels(&header->run));
    page_text(page, FOR_PEOPLE(brief ? NULL : "engine"), engine);
    const struct fact *facts = header->machine.facts;
    for (size_t i = 0; !brief && i < header->machine.length; i++)
        if (is_relevant(facts[i].key))
            page_text(page, FOR_PEOPLE(facts[i].key), facts[i].text);
    page_open_section(page, FOR_SCRIPTS("environment"));
    for (size_t i = 0; i < header->machine.length; i++)
        page_text(page, FOR_SCRIPTS(facts[i].key), facts[i].text);
    page_close_section(page);
}

/* A table that is opened at the first difference. */
struct differences {
    struct page *page;
    const char *heading;
    size_t count;
};

static void compare(struct differences *table, const char *what, const char *before,
                    const char *after)
{
    struct page *page = table->page;
    if (strcmp(before, after) == 0)
        return;
    if (table->count++ == 0)
        page_open_table(page, NAME("differences", table->heading));
    page_open_row(page);
    page_text(page, NAME("what", "WHAT"), what);
    page_text(page, NAME("before", "BEFORE"), before);
    page_text(page, NAME("after", "AFTER"), after);
    page_close_row(page);
}

static void describe_event(char text[2 * NATIVE_SIZE], const struct run_event *event)
{
    text_format(text, 2 * NATIVE_SIZE, "%s%s%s", event->quality ? "not counted" : event->native,
                event->cache[0] && !event->quality ? ", " : "", event->quality ? "" : event->cache);
}

void recording_info_compare(struct page *page, const char *heading, const struct run_header *before,
                            const struct run_header *after)
{
    struct differences table = {page, heading, 0};
    compare(&table, "host", before->run.host, after->run.host);
    compare(&table, "engine", before->run.engine, after->run.engine);
    compare(&table, "levels", run_levels(&before->run), run_levels(&after->run));
    for (size_t i = 0; i < COUNT_OF(relevant_facts); i++)
        compare(&table, relevant_facts[i], machine_info_fact(&before->machine, relevant_facts[i]),
                machine_info_fact(&after->machine, relevant_facts[i]));
    for (size_t i = 0; i < before->run.event_count; i++) {
        char texts[SIDES][2 * NATIVE_SIZE];
        describe_event(texts[BEFORE], &before->run.events[i]);
        describe_event(texts[AFTER], &after->run.events[i]);
        compare(&table, before->run.events[i].name, texts[BEFORE], texts[AFTER]);
    }
    if (table.count == 0)
        page_open_table(page, FOR_SCRIPTS("differences"));
    page_close_table(page, NULL);
}
