/* Where a recording's numbers come from, and whether those of two can be compared. */
#include <string.h>

#include "output/report/report.h"
#include "util/text.h"

/* Those that bear on the numbers. The text has only these, and JSON has all. */
static const char *const vital_facts[] = {"cpu",    "cpus",     "topology",   "caches",  "smt",
                                          "kernel", "governor", "hypervisor", "version", "scope"};

static bool is_vital(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(vital_facts); i++)
        if (strcmp(vital_facts[i], key) == 0)
            return true;
    return false;
}

static void write_period(struct page *page, const struct summary *summary)
{
    char start[CLOCK_TEXT_SIZE];
    char end[CLOCK_TEXT_SIZE];
    char span[FORMAT_SIZE];
    char intervals[FORMAT_SIZE];
    char text[NOTICE_SIZE];
    time_t seconds = (time_t)(summary->period.end / SECOND);
    struct tm parts = {.tm_zone = ""};
    localtime_r(&seconds, &parts);
    clock_format_date(start, summary->period.start);
    clock_format_date(end, summary->period.end);
    page->dated |= strncmp(start, end, strlen("2026-12-25")) != 0;
    text_format(text, sizeof text, "%s to %s %s", start, end, parts.tm_zone);
    page_fact(page, NAME(NULL, "time"), text);
    format_span(span, summary->model.totals->sum->duration);
    format_exact(intervals, summary->snapshots);
    text_format(text, sizeof text, "%s, in %s interval%s", span, intervals,
                summary->snapshots == 1 ? "" : "s");
    if (summary->runs > 1)
        text_append(text, sizeof text, " of %zu runs", summary->runs);
    page_fact(page, NAME(NULL, "recorded"), text);
    page_time(page, NAME("start", NULL), summary->period.start);
    page_time(page, NAME("end", NULL), summary->period.end);
    page_duration(page, NAME("duration", NULL), summary->model.totals->sum->duration);
    page_count(page, NAME("intervals", NULL), summary->snapshots);
    page_count(page, NAME("runs", NULL), summary->runs);
}

void provenance_write(struct page *page, const char *name, const struct summary *summary,
                      bool brief)
{
    const struct run_header *header = &summary->header;
    char engine[NAME_SIZE];
    page_fact(page, NAME("file", "file"), name);
    write_period(page, summary);
    page_fact(page, NAME("command_line", "command line"), header->command_line);
    page_fact(page, NAME("host", "host"), header->run.host);
    page_fact(page, NAME("engine", NULL), header->run.engine);
    page_fact(page, NAME("levels", NULL), run_levels(&header->run));
    text_format(engine, sizeof engine, "%s, %s", header->run.engine, run_levels(&header->run));
    page_fact(page, NAME(NULL, brief ? NULL : "engine"), engine);
    page_open_facts(page, NAME("environment", NULL));
    for (size_t i = 0; i < header->environment.length; i++) {
        const struct fact *fact = &header->environment.facts[i];
        page_fact(page, NAME(fact->key, !brief && is_vital(fact->key) ? fact->key : NULL),
                  fact->text);
    }
    page_close_facts(page);
}

static void compare(struct page *page, const char *what, const char *before, const char *after)
{
    if (strcmp(before, after) == 0)
        return;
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

void provenance_compare(struct page *page, const char *heading, const struct run_header *before,
                        const struct run_header *after)
{
    page_open_table(page, NAME("differences", NULL));
    compare(page, "host", before->run.host, after->run.host);
    compare(page, "engine", before->run.engine, after->run.engine);
    compare(page, "levels", run_levels(&before->run), run_levels(&after->run));
    for (size_t i = 0; i < COUNT_OF(vital_facts); i++)
        compare(page, vital_facts[i], machine_info_fact(&before->environment, vital_facts[i]),
                machine_info_fact(&after->environment, vital_facts[i]));
    for (size_t i = 0; i < before->run.event_count; i++) {
        char texts[SIDES][2 * NATIVE_SIZE];
        describe_event(texts[BEFORE], &before->run.events[i]);
        describe_event(texts[AFTER], &after->run.events[i]);
        compare(page, before->run.events[i].name, texts[BEFORE], texts[AFTER]);
    }
    if (page->rows > 0 && !page->json)
        buffer_format(page->out, "\n%s\n", heading);
    page_close_table(page, NULL);
}
