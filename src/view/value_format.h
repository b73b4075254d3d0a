/* Formats values for people: short, with their unit, and with a mark if they are not exact. */
#pragma once

#include "view/column.h"

enum { FORMAT_SIZE = 48 };

/* How the columns of events show their values. */
enum amounts {
    AMOUNTS_RATES,
    AMOUNTS_TOTALS,       /* counts since the start, such as "1.23M" */
    AMOUNTS_EXACT_TOTALS, /* counts since the start, with all their digits */
};

/* "512K", "1.50G", in powers of 1,024 */
void format_bytes(char text[FORMAT_SIZE], double bytes);

/* "~", ">" or "!" for a known value that is not exact, or else "". */
const char *format_mark(unsigned quality);

/* "-" if unknown; else the number, after "~", ">" or "!" if it is not exact. */
void format_value(char text[FORMAT_SIZE], enum unit unit, struct value value);

/* "FFSMMMBRRR", the bar of a top-down column. `text` needs TOPDOWN_BAR_MAX + 1 bytes. */
void format_bar(char *text, const struct column *column, const struct line *line, int width);

/* The cell of a number or of `bottleneck`. An id or a memory size that the line lacks is shown as
 * "-". */
void format_cell(char text[FORMAT_SIZE], const struct column *column, const struct line *line,
                 const struct snapshot *snapshot, enum amounts amounts);

/* A duration, rounded more the longer it is: "250ms", "1.5s", "23s", "2m05s" */
void format_duration(char text[FORMAT_SIZE], int64_t duration);

/* The time of day. For a time long before `now`, the day or the year instead. */
void format_date(char text[FORMAT_SIZE], int64_t time, int64_t now);

/* "998,100,000" */
void format_exact(char text[FORMAT_SIZE], uint64_t number);

/* "exact", "estimated", "no permission" */
void format_quality(char *text, size_t size, unsigned quality);

void format_heading(char text[NAME_SIZE], const struct column *column, enum amounts amounts,
                    enum grouping grouping);

/* "postgres (4121)", the name of a group, or "[total]" */
void format_target(char *text, size_t size, const struct target *target);

/* An event's name, with the event that it is bound to or the cache level that it counts. */
void format_event(char *text, size_t size, const struct run_event *event);

/* "3 tasks missed, 1 interval dropped", or "" if nothing was lost. */
void format_losses(char *text, size_t size, const struct snapshot *snapshot);
