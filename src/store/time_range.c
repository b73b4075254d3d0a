#include "store/time_range.h"

#include "store/frame.h"

/* Ticks are not exactly on time, so an offset is moved to the middle of an interval. */
static int64_t time_of(const struct time_spec *spec, struct period whole, int64_t from,
                       int64_t interval)
{
    if (spec->kind == TIME_SPEC_AFTER)
        return whole.start + spec->offset + interval / 2;
    if (spec->kind == TIME_SPEC_BEFORE)
        return whole.end - spec->offset + interval / 2;
    return time_spec_resolve(spec, from, whole.end, from);
}

bool time_range_apply(struct reader *reader, const struct time_spec *from,
                      const struct time_spec *to, struct error *error)
{
    struct period whole;
    if (!from->kind && !to->kind)
        return true;
    if (!reader_extent(reader, &whole, error))
        return false;
    if (reader_is_stream(reader) &&
        (from->kind == TIME_SPEC_BEFORE || to->kind == TIME_SPEC_BEFORE))
        return error_usage(error, "a stream has no end yet to count back from");
    int64_t interval = reader_header(reader)->interval;
    struct period part = {0, FRAME_TIME_MAX};
    struct period known = {whole.start, reader_is_stream(reader) ? whole.start : whole.end};
    if (from->kind)
        part.start = time_of(from, known, whole.start, interval);
    if (to->kind)
        part.end = time_of(to, known, MAX(part.start, whole.start), interval) + to->precision - 1;
    if (part.start > part.end && from->kind && to->kind == TIME_SPEC_TIME_OF_DAY)
        part.end =
            time_spec_resolve(to, part.start, part.start + DAY, part.start) + to->precision - 1;
    if (part.start > part.end && from->kind)
        return error_usage(error, "--from is later than --to");
    if (part.start > whole.end || part.end < whole.start) {
        char start[CLOCK_TEXT_SIZE];
        char end[CLOCK_TEXT_SIZE];
        clock_format_date(start, whole.start);
        clock_format_date(end, whole.end);
        return error_fail(error, "nothing was recorded then: it goes from %s%s%s", start,
                          reader_is_stream(reader) ? "" : " to ",
                          reader_is_stream(reader) ? "" : end);
    }
    reader_limit(reader, part);
    return reader_is_stream(reader) || reader_seek_time(reader, part.start, error);
}
