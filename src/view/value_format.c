#include "view/value_format.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/text.h"

static void three_digits(char text[FORMAT_SIZE], double number, const char *unit)
{
    int decimals = (number < 9.995) + (number < 99.95);
    text_format(text, FORMAT_SIZE, "%.*f%s", decimals, number, unit);
}

static void with_prefix(char text[FORMAT_SIZE], double number, double step, const char *prefixes)
{
    for (number /= step; number >= 999.5 && prefixes[1]; prefixes++)
        number /= step;
    three_digits(text, number, (char[]){*prefixes, '\0'});
}

/* "999", "1.23k", "45.6M" */
static void format_scaled(char text[FORMAT_SIZE], double number)
{
    if (number >= 999.5)
        with_prefix(text, number, 1000, "kMGTPE");
    else /* A rare event, counted over a long interval, must not be shown as 0. */
        text_format(text, FORMAT_SIZE, number > 0 && number < 0.95 ? "%.1f" : "%.0f",
                    number > 0 ? fmax(number, 0.1) : 0);
}

void format_bytes(char text[FORMAT_SIZE], double bytes)
{
    if (bytes < 1000)
        text_format(text, FORMAT_SIZE, "%.0f", bytes);
    else
        with_prefix(text, bytes, 1024, "KMGTPE");
}

static void format_time(char text[FORMAT_SIZE], double nanoseconds)
{
    if (nanoseconds >= 59.95 * SECOND)
        clock_format_duration(text, (int64_t)fmin(nanoseconds, 0x1p62));
    else if (nanoseconds >= 999.5 * MILLISECOND)
        three_digits(text, nanoseconds / SECOND, "s");
    else if (nanoseconds > 0)
        three_digits(text, nanoseconds / MILLISECOND, "ms");
    else
        text_copy(text, FORMAT_SIZE, "0");
}

const char *format_mark(unsigned quality)
{
    if (quality & QUALITY_IMPLAUSIBLE)
        return "!";
    if (quality & QUALITY_NO_BOUND)
        return "~";
    if (quality & QUALITY_PARTIAL)
        return quality & QUALITY_SCALED ? "~>" : ">";
    return quality & QUALITY_SCALED ? "~" : "";
}

static void format_number(char digits[FORMAT_SIZE], enum unit unit, double number)
{
    if (unit == UNIT_PERCENT && number < 9999.5)
        text_format(digits, FORMAT_SIZE, number < 999.95 ? "%.1f" : "%.0f", number);
    else if ((unit == UNIT_RATIO || unit == UNIT_NUMBER) && number < 999.5)
        three_digits(digits, number, "");
    else if (unit == UNIT_TIME)
        format_time(digits, number);
    else if (unit == UNIT_BYTES)
        format_bytes(digits, number);
    else if (unit == UNIT_PLAIN)
        text_format(digits, FORMAT_SIZE, "%.0f", number);
    else
        format_scaled(digits, number);
}

/* A lower bound must not be rounded up. printf follows the thread's rounding mode. */
static void format_lower_bound(char digits[FORMAT_SIZE], enum unit unit, double number)
{
    if (unit == UNIT_EVENTS && number < 0.1)
        number = 0;
    if (unit == UNIT_TIME && number >= 59.95 * SECOND)
        number = floor(number / SECOND) * SECOND;
    fesetround(FE_DOWNWARD);
    /* 1.23 is a little less than that in binary. The factor keeps it from becoming 1.22. */
    format_number(digits, unit, unit == UNIT_PLAIN ? number : number * (1 + 1e-12));
    fesetround(FE_TONEAREST);
}

/* Makes space for a second mark: "1.23k" becomes "1.2k", and "12.3k" becomes "12k". */
static void drop_decimal(char *digits)
{
    char *point = strchr(digits, '.');
    char *unit = point ? point + 1 + strspn(point + 1, "0123456789") : NULL;
    if (point)
        memmove(unit == point + 2 ? point : unit - 1, unit, strlen(unit) + 1);
}

void format_value(char text[FORMAT_SIZE], enum unit unit, struct value value)
{
    char digits[FORMAT_SIZE];
    const char *mark = format_mark(value.quality);
    bool is_bound = strchr(mark, '>') && value.number > 0;
    (is_bound ? format_lower_bound : format_number)(digits, unit, fabs(value.number));
    if (strlen(mark) > 1)
        drop_decimal(digits);
    if (quality_known(value.quality))
        text_format(text, FORMAT_SIZE, "%s%s%s", mark, value.number < 0 ? "-" : "", digits);
    else
        text_copy(text, FORMAT_SIZE, "-");
}

void format_duration(char text[FORMAT_SIZE], int64_t duration)
{
    int64_t unit = duration < 10 * SECOND ? 100 * MILLISECOND : SECOND;
    unit = duration < SECOND ? 10 * MILLISECOND : unit;
    clock_format_duration(text, (duration + unit / 2) / unit * unit);
}

void format_date(char text[FORMAT_SIZE], int64_t time, int64_t now)
{
    time_t seconds = (time_t)(time / SECOND);
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    if (now - time < DAY)
        clock_format_local(text, time);
    else
        strftime(text, FORMAT_SIZE, now - time < 300 * DAY ? "%b%d" : "%Y", &parts);
}

void format_bar(char *text, const struct column *column, const struct line *line, int width)
{
    struct topdown topdown = topdown_compute(&column->topdown, line->counts);
    int cells[SHARES];
    if (!quality_known(topdown.quality)) {
        text_copy(text, TOPDOWN_BAR_MAX + 1, "-");
        return;
    }
    text = stpcpy(text, format_mark(topdown.quality));
    topdown_bar(&topdown, MIN(width, TOPDOWN_BAR_MAX) - (topdown.quality != 0), cells);
    for (enum share share = 0; share < SHARES; share++)
        for (int i = 0; i < cells[share]; i++)
            *text++ = topdown_letter(share);
    *text = '\0';
}

void format_cell(char text[FORMAT_SIZE], const struct column *column, const struct line *line,
                 const struct snapshot *snapshot, enum amounts amounts)
{
    if (column->unit == UNIT_DATE && line->row && grouping_is_tasks(line->grouping)) {
        format_date(text, line->row->entity->start_time, snapshot->time);
    } else if (column->kind == COLUMN_BOTTLENECK) {
        struct cell cell = column_cell(column, line, snapshot->duration);
        text_format(text, FORMAT_SIZE, "%s%s", cell.text ? format_mark(cell.value.quality) : "",
                    cell.text ? cell.text : "-");
    } else if (column->is_rate && amounts != AMOUNTS_RATES) {
        struct count count = line->counts[column->metric.steps[0].index];
        bool exact = amounts == AMOUNTS_EXACT_TOTALS && column->unit == UNIT_EVENTS;
        format_value(text, exact ? UNIT_PLAIN : column->unit,
                     (struct value){(double)count.value, count.quality});
    } else {
        format_value(text, column_unit(column, line),
                     column_cell(column, line, snapshot->duration).value);
    }
}

void format_exact(char text[FORMAT_SIZE], uint64_t number)
{
    uint64_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    text_format(text, FORMAT_SIZE, "%" PRIu64, number / unit);
    while ((unit /= 1000) > 0)
        text_append(text, FORMAT_SIZE, ",%03" PRIu64, number / unit % 1000);
}

void format_quality(char *text, size_t size, unsigned quality)
{
    static const char *const words[QUALITY_FLAGS] = {
        "not available here", "no permission", "too little time on the PMU",
        "it had no counter",  "undefined",     "estimated",
        "a lower bound",      "implausible",
    };
    text_copy(text, size, quality ? "" : "exact");
    for (unsigned bit = 0; bit < QUALITY_FLAGS; bit++)
        if (quality & 1U << bit)
            text_append(text, size, "%s%s", text[0] ? ", " : "", words[bit]);
}

void format_heading(char text[NAME_SIZE], const struct column *column, enum amounts amounts,
                    enum grouping grouping)
{
    if (column->kind == COLUMN_COMMAND && !grouping_is_tasks(grouping)) {
        text_copy(text, NAME_SIZE, grouping_name(grouping));
        name_to_upper(text);
        return;
    }
    text_format(text, NAME_SIZE, "%s%s", column->heading,
                column->is_rate && amounts == AMOUNTS_RATES ? "/s" : "");
}

void format_target(char *text, size_t size, const struct target *target)
{
    const struct entity *entity = target->entity;
    text_copy(text, size, entity ? entity_title(entity) : "[total]");
    if (entity && grouping_is_tasks(target->grouping))
        text_append(text, size, " (%d)", entity->tid);
}

void format_event(char *text, size_t size, const struct run_event *event)
{
    char name[NAME_SIZE];
    name_with_dashes(name, event->name);
    text_copy(text, size, name);
    if (event->bound_to[0])
        text_append(text, size, "=%s", event->bound_to);
    else if (event->cache[0])
        text_append(text, size, "(%s)", event->cache);
}

static void add_loss(char *text, size_t size, uint64_t number, const char *one, const char *many)
{
    if (number > 0)
        text_append(text, size, "%s%" PRIu64 " %s", text[0] ? ", " : "", number,
                    number == 1 ? one : many);
}

void format_losses(char *text, size_t size, const struct snapshot *snapshot)
{
    const struct losses *lost = &snapshot->lost;
    uint64_t without = MIN(lost->tasks, (uint64_t)snapshot->process_counts.without_counters);
    uint64_t pruned = MIN(lost->tasks - without, (uint64_t)snapshot->process_counts.pruned);
    text[0] = '\0';
    add_loss(text, size, without, "thread without counters", "threads without counters");
    add_loss(text, size, lost->tasks - without - pruned, "task missed", "tasks missed");
    add_loss(text, size, pruned, "exited process not listed", "exited processes not listed");
    add_loss(text, size, lost->process_events, "netlink event lost", "netlink events lost");
    add_loss(text, size, lost->snapshots, "interval dropped", "intervals dropped");
}
