#include "app/compare/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "app/message.h"
#include "output/report/changes.h"
#include "util/text.h"

/* A line that is longer than the terminal could not be rewritten. */
enum { WIDTH = 79 };

#define TERMINAL_PAUSE (100 * MILLISECOND)
#define LOG_PAUSE (10 * SECOND)

/* The change of the second command, in the first measure that has a gate or else in wall time. */
static void append_change(char *text, size_t size, const struct benchmark *benchmark)
{
    const struct measure *measure =
        &benchmark->measures[benchmark->gates->length > 0 ? benchmark->gated[0] : MEASURE_OF_WALL];
    struct difference difference = measure_difference(measure, 1);
    struct value margin = change_percent(&difference, difference.margin);
    char name[NAME_SIZE];
    char change[FORMAT_SIZE];
    change_format_measure(name, measure->name);
    change_format(change, change_percent(&difference, difference_rise(&difference)));
    if (difference.verdict != VERDICT_UNKNOWN && quality_known(margin.quality))
        text_append(text, size, ": %s %s +-%.1f%%", name, change, margin.number);
}

void progress_show(struct progress *progress, const char *stage, const struct benchmark *benchmark)
{
    int64_t now = clock_read(CLOCK_MONOTONIC);
    bool terminal = isatty(STDERR_FILENO);
    char text[WIDTH + 1];
    if (!terminal && !progress->last_time)
        progress->last_time = now;
    if (now - progress->last_time < (terminal ? TERMINAL_PAUSE : LOG_PAUSE))
        return;
    progress->last_time = now;
    progress->on_screen = terminal;
    text_copy(text, sizeof text, stage);
    append_change(text, sizeof text, benchmark);
    if (terminal)
        fprintf(stderr, "\r%-*s\r", WIDTH, text);
    else
        message("%s", text);
}

void progress_clear(struct progress *progress)
{
    if (progress->on_screen)
        fprintf(stderr, "\r%*s\r", WIDTH, "");
    progress->on_screen = false;
}
