#include "analysis/recording_timeline.h"

#include <stdlib.h>

#include "util/alloc.h"

/* The interval in which an event had its highest rate. */
struct event_peak {
    int64_t time;
    int64_t duration; /* 0 if no interval has a count */
    struct count count;
};

static void raise_peak(struct event_peak *peak, struct event_peak other)
{
    if (other.duration > 0 &&
        (peak->duration == 0 || (double)other.count.value * (double)peak->duration >
                                    (double)peak->count.value * (double)other.duration))
        *peak = other;
}

/* Makes room for a recording that has grown. */
static void join_spans(struct recording_timeline *whole)
{
    for (size_t i = 0; i < TIMELINE_MAX * whole->events; i++) {
        struct event_peak peak = whole->peaks[i];
        whole->peaks[i].duration = 0;
        raise_peak(&whole->peaks[i / whole->events / 2 * whole->events + i % whole->events], peak);
    }
    whole->span_length *= 2;
}

static size_t span_of(const struct recording_timeline *whole, int64_t time)
{
    return (size_t)(MAX(time - whole->period.start, 0) / whole->span_length);
}

static void add_snapshot(struct recording_timeline *whole, const struct snapshot *snapshot)
{
    int64_t usual = reader_header(whole->reader)->interval;
    /* A saved history has the interval that was set last, which may be longer than an earlier one.
     */
    if (whole->last_duration)
        usual = MIN(usual, whole->last_duration);
    whole->last_duration = snapshot->duration;
    int64_t duration = interval_share(snapshot->duration, usual) < 1 ? usual : snapshot->duration;
    whole->period.end = MAX(whole->period.end, snapshot->time);
    while (span_of(whole, snapshot->time) >= TIMELINE_MAX)
        join_spans(whole);
    for (size_t span = span_of(whole, snapshot->time - snapshot->duration);
         span <= span_of(whole, snapshot->time); span++)
        for (size_t i = 0; i < whole->events; i++)
            if (quality_known(snapshot->total[i].quality))
                raise_peak(&whole->peaks[span * whole->events + i],
                           (struct event_peak){snapshot->time, duration, snapshot->total[i]});
}

/* The replay's own reader reports any failure when it comes to that place. */
void recording_timeline_read(struct recording_timeline *whole, const struct reader *of,
                             struct period extent, int64_t budget)
{
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + budget;
    struct error ignored;
    if (!whole->peaks) {
        whole->period = extent;
        whole->events = reader_header(of)->run.event_count;
        whole->span_length = (extent.end - extent.start) / TIMELINE_MAX + 1;
        whole->peaks = xcalloc(TIMELINE_MAX * whole->events, sizeof *whole->peaks);
        whole->reader = reader_duplicate(of, &ignored);
        whole->is_complete = whole->has_ended = !whole->reader;
    }
    while (!whole->has_ended) {
        struct snapshot *snapshot;
        enum read_status status = reader_next(whole->reader, &snapshot, &ignored);
        if (snapshot)
            add_snapshot(whole, snapshot);
        snapshot_release(snapshot);
        whole->has_ended = status == READ_END || status == READ_FAILED;
        whole->is_complete =
            whole->has_ended || (status == READ_WAITING && reader_is_at_end(whole->reader));
        if (whole->is_complete || clock_read(CLOCK_MONOTONIC) >= deadline)
            return;
    }
}

void recording_timeline_fill(const struct recording_timeline *whole, struct timeline *timeline,
                             const struct metric *metric, double least_rise)
{
    size_t event = event_mask_next(metric->events, 0);
    struct count counts[EVENTS_MAX];
    timeline->top = 0;
    timeline->length = whole->peaks ? span_of(whole, whole->period.end) + 1 : 0;
    for (size_t i = 0; i < timeline->length; i++) {
        const struct event_peak *peak = &whole->peaks[i * whole->events + event];
        int64_t start = whole->period.start + (int64_t)i * whole->span_length;
        counts[event] = peak->count;
        timeline->spans[i] =
            (struct span){(uint64_t)start, (uint64_t)(peak->duration ? peak->time : start),
                          .value = peak->duration ? metric_evaluate(metric, counts, peak->duration)
                                                  : (struct value){.quality = QUALITY_UNDEFINED}};
    }
    timeline_mark_spikes(timeline, least_rise);
}

void recording_timeline_free(struct recording_timeline *whole)
{
    reader_close(whole->reader);
    free(whole->peaks);
}
