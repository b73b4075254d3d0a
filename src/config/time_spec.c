#include "config/time_spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

static bool skip_one_of(const char **text, const char *choices)
{
    bool found = **text && strchr(choices, **text);
    *text += found;
    return found;
}

/* Parses up to `digits` digits. Returns -1 if there are none, or if the number is above `max`. */
static int parse_number(const char **text, int digits, int max)
{
    int number = -1;
    for (; digits > 0 && isdigit((unsigned char)**text); digits--)
        number = MAX(number, 0) * 10 + *(*text)++ - '0';
    return number <= max ? number : -1;
}

static bool parse_date(const char **text, struct tm *day)
{
    int year = parse_number(text, 4, 2115);
    int month = skip_one_of(text, "-") ? parse_number(text, 2, 12) : -1;
    int number = skip_one_of(text, "-") ? parse_number(text, 2, 31) : -1;
    *day = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = number};
    struct tm normal = *day;
    return year >= 1970 && month > 0 && number > 0 && timegm(&normal) >= 0 &&
           normal.tm_mday == number;
}

static bool parse_time(const char **text, struct time_spec *spec)
{
    int hour = parse_number(text, 2, 23);
    int minute = skip_one_of(text, ":") ? parse_number(text, 2, 59) : -1;
    int second = skip_one_of(text, ":") ? parse_number(text, 2, 59) : 0;
    spec->offset = hour * HOUR + minute * MINUTE + second * SECOND;
    for (bool fraction = skip_one_of(text, ".,"); fraction && isdigit((unsigned char)**text);
         ++*text) {
        spec->precision /= 10;
        spec->offset += (**text - '0') * spec->precision;
    }
    spec->precision = MAX(spec->precision, 1);
    return hour >= 0 && minute >= 0 && second >= 0;
}

static bool parse_zone(const char **text, struct time_spec *spec)
{
    int sign = **text == '-' ? -1 : 1;
    spec->zoned = true;
    if (skip_one_of(text, "Zz"))
        return true;
    int hours = skip_one_of(text, "+-") ? parse_number(text, 2, 14) : -1;
    skip_one_of(text, ":");
    int minutes = **text ? parse_number(text, 2, 59) : 0;
    spec->zone = sign * (hours * HOUR + minutes * MINUTE);
    return hours >= 0 && minutes >= 0;
}

static bool parse_absolute(const char *text, struct time_spec *spec)
{
    spec->kind = strspn(text, "0123456789") == 4 ? TIME_SPEC_DATE : TIME_SPEC_TIME_OF_DAY;
    spec->precision = SECOND;
    if (spec->kind == TIME_SPEC_DATE && !parse_date(&text, &spec->day))
        return false;
    if (spec->kind == TIME_SPEC_DATE && !skip_one_of(&text, " Tt_")) {
        spec->precision = DAY;
        return !*text;
    }
    return parse_time(&text, spec) && (!*text || parse_zone(&text, spec)) && !*text;
}

bool time_spec_parse(struct time_spec *spec, const char *text, struct error *error)
{
    const char *start = text + strspn(text, " ");
    *spec = (struct time_spec){.kind = *start == '+' ? TIME_SPEC_AFTER : TIME_SPEC_BEFORE};
    return (*start == '+' || *start == '-' ? clock_parse_duration(start + 1, &spec->offset)
                                           : parse_absolute(start, spec)) ||
           error_usage(error, "'%s' is not a time such as 04:00:30, 2026-12-25 04:00, +30s or -5m",
                       text);
}

static int64_t on_day(const struct time_spec *spec, struct tm day)
{
    day.tm_hour = (int)(spec->offset / HOUR);
    day.tm_min = (int)(spec->offset % HOUR / MINUTE);
    day.tm_sec = 0;
    day.tm_isdst = -1;
    return (spec->zoned ? timegm(&day) : mktime(&day)) * SECOND - spec->zone +
           spec->offset % MINUTE;
}

int64_t time_spec_resolve(const struct time_spec *spec, int64_t start, int64_t end, int64_t near)
{
    if (spec->kind == TIME_SPEC_DATE)
        return on_day(spec, spec->day);
    time_t seconds = (time_t)((near + spec->zone) / SECOND);
    struct tm day = {0};
    (spec->zoned ? gmtime_r : localtime_r)(&seconds, &day);
    int64_t best = on_day(spec, day);
    int64_t best_distance = INT64_MAX;
    day.tm_mday--;
    for (int days = 0; days < 3; days++, day.tm_mday++) {
        int64_t time = on_day(spec, day);
        if (time + spec->precision > start && time <= end && llabs(time - near) < best_distance) {
            best = time;
            best_distance = llabs(time - near);
        }
    }
    return best;
}
