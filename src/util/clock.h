/* Reads clocks, and parses and formats times and durations, which are all in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum { CLOCK_TEXT_SIZE = 40 };

/* The time on `clock`, or -1 if there is no such clock. */
int64_t clock_read(clockid_t clock);

double clock_seconds(int64_t duration);

static inline struct timespec clock_timespec(int64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

/* Accepts "2", "0.5", "0,5", "250ms", "1m", "2h" or "1d", up to a hundred years. */
bool clock_parse_duration(const char *text, int64_t *duration);

/* "250ms", "1.5s", "2m05s", "3h20m" */
void clock_format_duration(char text[CLOCK_TEXT_SIZE], int64_t duration);

/* "2026-12-25T04:00:01.002Z" */
void clock_format_utc(char text[CLOCK_TEXT_SIZE], int64_t time);

/* "04:00:01", in the local time zone */
void clock_format_local(char text[CLOCK_TEXT_SIZE], int64_t time);

/* "2026-12-25 04:00:01", in the local time zone */
void clock_format_date(char text[CLOCK_TEXT_SIZE], int64_t time);

/* "20261225T040001Z", for the name of a file */
void clock_format_stamp(char text[CLOCK_TEXT_SIZE], int64_t time);
