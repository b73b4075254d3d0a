#include "config/time_spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

static bool skip(const char **text, const char *choices)
{
    bool found = **text && strchr(choices, **text);
    *text += found;
    return found;
}

/* Up to `digits` of them. Returns -1 if there are none, or the number is above `most`. */
static int take_number(const char **text, int digits, int most)
{
    int number = -1;
    for (; digits > 0 && isdigit((unsigned char)**text); digits--)
        number = MAX(number, 0) * 10 + *(*text)++ - '0';
    return number <= most ? number : -1;
}

static bool take_day(const char **text, struct tm *day)
{
    int year = take_number(text, 4, 2115);
    int month = skip(text, "-") ? take_number(text, 2, 12) : -1;
    int number = skip(text, "-") ? take_number(text, 2, 31) : -1;
    *day = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = number};
    struct tm normal = *day;
    return year >= 1970 && month > 0 && number > 0 && timegm(&normal) >= 0 &&
           normal.tm_mday == number;
}

static bool take_time(const char **text, struct time_spec *when)
{
    int hour = take_number(text, 2, 23);
    int minute = skip(text, ":") ? take_number(text, 2, 59) : -1;
    int second = skip(text, ":") ? take_number(text, 2, 59) : 0;
    when->offset = hour * HOUR + minute * MINUTE + second * SECOND;
    for (bool fraction = skip(text, ".,"); fraction && isdigit((unsigned char)**text); ++*text) {
        when->precision /= 10;
        when->offset += (**text - '0') * when->precision;
    }
    when->precision = MAX(when->precision, 1);
    return hour >= 0 && minute >= 0 && second >= 0;
}

static bool take_zone(const char **text, struct time_spec *when)
{
    int sign = **text == '-' ? -1 : 1;
    when->zoned = true;
    if (skip(text, "Zz"))
        return true;
    int hours = skip(text, "+-") ? take_number(text, 2, 14) : -1;
    skip(text, ":");
    int minutes = **text ? take_number(text, 2, 59) : 0;
    when->zone = sign * (hours * HOUR + minutes * MINUTE);
    return hours >= 0 && minutes >= 0;
}

static bool take_moment(const char *text, struct time_spec *when)
{
    when->kind = strspn(text, "0123456789") == 4 ? TIME_SPEC_DATE : TIME_SPEC_TIME_OF_DAY;
    when->precision = SECOND;
    if (when->kind == TIME_SPEC_DATE && !take_day(&text, &when->day))
        return false;
    if (when->kind == TIME_SPEC_DATE && !skip(&text, " Tt_")) {
        when->precision = DAY;
        return !*text;
    }
    return take_time(&text, when) && (!*text || take_zone(&text, when)) && !*text;
}

bool time_spec_parse(struct time_spec *when, const char *text, struct error *error)
{
    const char *start = text + strspn(text, " ");
    *when = (struct time_spec){.kind = *start == '+' ? TIME_SPEC_AFTER : TIME_SPEC_BEFORE};
    return (*start == '+' || *start == '-' ? clock_parse_duration(start + 1, &when->offset)
                                           : take_moment(start, when)) ||
           error_usage(error, "'%s' is not a time such as 04:00:30, 2026-12-25 04:00, +30s or -5m",
                       text);
}

static int64_t on_day(const struct time_spec *when, struct tm day)
{
    day.tm_hour = (int)(when->offset / HOUR);
    day.tm_min = (int)(when->offset % HOUR / MINUTE);
    day.tm_sec = 0;
    day.tm_isdst = -1;
    return (when->zoned ? timegm(&day) : mktime(&day)) * SECOND - when->zone +
           when->offset % MINUTE;
}

int64_t time_spec_resolve(const struct time_spec *when, int64_t start, int64_t end, int64_t near)
{
    if (when->kind == TIME_SPEC_DATE)
        return on_day(when, when->day);
    time_t seconds = (time_t)((near + when->zone) / SECOND);
    struct tm day = {0};
    (when->zoned ? gmtime_r : localtime_r)(&seconds, &day);
    int64_t best = on_day(when, day);
    int64_t least = INT64_MAX;
    day.tm_mday--;
    for (int days = 0; days < 3; days++, day.tm_mday++) {
        int64_t time = on_day(when, day);
        if (time + when->precision > start && time <= end && llabs(time - near) < least) {
            best = time;
            least = llabs(time - near);
        }
    }
    return best;
}
