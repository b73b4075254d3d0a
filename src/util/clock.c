#include "util/clock.h"

#include <string.h>

#include "util/name_match.h"
#include "util/text.h"

int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * SECOND + now.tv_nsec : -1;
}

double clock_seconds(int64_t duration)
{
    return (double)duration / SECOND;
}

bool clock_parse_duration(const char *text, int64_t *duration)
{
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {{"", SECOND},    {"ms", MILLISECOND}, {"s", SECOND}, {"m", MINUTE},
                 {"min", MINUTE}, {"h", HOUR},         {"d", DAY}};
    double number;
    const char *unit = text_to_decimal(text + strspn(text, " "), &number);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        double length = number * (double)units[i].length;
        if (name_equal(unit + strspn(unit, " "), units[i].name) && length <= 36500.0 * DAY) {
            *duration = (int64_t)(length + 0.5);
            return true;
        }
    }
    return false;
}

void clock_format_duration(char text[CLOCK_TEXT_SIZE], int64_t duration)
{
    long long seconds = (duration + SECOND / 2) / SECOND;
    if (duration < SECOND - MILLISECOND / 2)
        text_format(text, CLOCK_TEXT_SIZE, "%.3gms", (double)duration / MILLISECOND);
    else if (seconds < 60)
        text_format(text, CLOCK_TEXT_SIZE, "%.3gs", clock_seconds(duration));
    else if (seconds < 3600)
        text_format(text, CLOCK_TEXT_SIZE, "%lldm%02llds", seconds / 60, seconds % 60);
    else
        text_format(text, CLOCK_TEXT_SIZE, "%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

/* Writes the date and `separator` before the time of day, unless `separator` is NULL. */
static void format_time(char text[CLOCK_TEXT_SIZE], int64_t time, bool local, const char *separator)
{
    time_t seconds = (time_t)(time / SECOND);
    struct tm parts = {0};
    (local ? localtime_r : gmtime_r)(&seconds, &parts);
    text[0] = '\0';
    if (separator)
        text_format(text, CLOCK_TEXT_SIZE, "%04d-%02d-%02d%s", parts.tm_year + 1900,
                    parts.tm_mon + 1, parts.tm_mday, separator);
    text_append(text, CLOCK_TEXT_SIZE, "%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
}

void clock_format_utc(char text[CLOCK_TEXT_SIZE], int64_t time)
{
    format_time(text, time, false, "T");
    text_append(text, CLOCK_TEXT_SIZE, ".%03dZ", (int)(time % SECOND / MILLISECOND));
}

void clock_format_local(char text[CLOCK_TEXT_SIZE], int64_t time)
{
    format_time(text, time, true, NULL);
}

void clock_format_date(char text[CLOCK_TEXT_SIZE], int64_t time)
{
    format_time(text, time, true, " ");
}

void clock_format_stamp(char text[CLOCK_TEXT_SIZE], int64_t time)
{
    time_t seconds = (time_t)(time / SECOND);
    struct tm parts = {0};
    strftime(text, CLOCK_TEXT_SIZE, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &parts));
}
