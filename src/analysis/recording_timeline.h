/*
 * The timeline of a whole recording, of which a replay holds only a part. A second reader goes
 * through the file a little at a time, and keeps each event's peak for a fixed number of spans.
 */
#pragma once

#include "analysis/timeline.h"
#include "store/reader.h"

/* All zeros has read nothing. */
struct recording_timeline {
    struct period period; /* that the spans divide evenly */
    bool is_complete;     /* it has been read up to the present end */

    /* The remaining fields are private. */
    struct reader *reader;
    bool has_ended;
    size_t events;
    int64_t span_length;
    int64_t last_duration;    /* of the snapshot that was read last */
    struct event_peak *peaks; /* for each span, those of all events */
};

/* Reads on for about `budget` nanoseconds. `extent` is that of the recording, as far as is known.
 */
void recording_timeline_read(struct recording_timeline *whole, const struct reader *of,
                             struct period extent, int64_t budget);

/* Like timeline_fill for a metric of one event. The cells have times in place of numbers. */
void recording_timeline_fill(const struct recording_timeline *whole, struct timeline *timeline,
                             const struct metric *metric, double least_rise);

void recording_timeline_free(struct recording_timeline *whole);
