#include "analysis/timeline.h"

#include <math.h>

#include "analysis/statistics.h"
#include "model/target.h"

void timeline_mark_spikes(struct timeline *timeline, double least_rise)
{
    double sorted[TIMELINE_MAX];
    size_t known = 0;
    for (size_t i = 0; i < timeline->length; i++)
        if (quality_known(timeline->spans[i].value.quality))
            sorted[known++] = timeline->spans[i].value.number;
    if (known == 0)
        return;
    double usual = statistics_median(sorted, known);
    timeline->top = sorted[known - 1];
    double rise = fmax(fmax(usual / 4, (timeline->top - usual) / 3), least_rise);
    for (size_t i = 0; i < timeline->length; i++)
        timeline->spans[i].spike = timeline->spans[i].value.number > usual + rise;
}

struct cached_total {
    uint64_t number;
    struct value value;
    bool gap;
};

static const struct cached_total *total_at(const struct cached_series *series,
                                           const struct ring *ring, const struct metric *metric,
                                           uint64_t number)
{
    struct cached_total *cached = cached_series_item(series, number);
    if (cached->number != number) {
        const struct snapshot *snapshot = ring_at(ring, ring_age(ring, number));
        *cached = (struct cached_total){
            number, metric_evaluate(metric, snapshot->total, snapshot->duration),
            snapshot->lost.snapshots > 0};
    }
    return cached;
}

void timeline_fill(struct timeline *timeline, const struct ring *ring, const struct metric *metric,
                   size_t width, double least_rise)
{
    width = MIN(width, (size_t)TIMELINE_MAX);
    timeline->length = 0;
    timeline->top = 0;
    if (width < 2 || ring->length == 0)
        return;
    /*
     * Cells begin at multiples of this, so that each cell keeps its snapshots as old ones are
     * dropped.
     */
    uint64_t snapshots = (ring->length + width - 2) / (width - 1);
    const struct cached_series *series = history_cache_series(
        ring->cache, target_key(&(struct target){0}, SERIES_OF_TIMELINE, metric_hash(metric)),
        sizeof(struct cached_total), ring->length);
    for (uint64_t number = ring_oldest(ring); number <= ring->newest;) {
        struct span *span = &timeline->spans[timeline->length++];
        uint64_t last = MIN((number / snapshots + 1) * snapshots - 1, ring->newest);
        *span = (struct span){number, number, .value.quality = QUALITY_UNDEFINED};
        for (; number <= last; number++) {
            const struct cached_total *total = total_at(series, ring, metric, number);
            double value = total->value.number;
            /* The next interval fills up a short one, whose own noise would be a spike or a dip. */
            double share = ring_share(ring, ring_age(ring, number));
            struct value next =
                share < 1 ? total_at(series, ring, metric, number + 1)->value : total->value;
            if (quality_known(total->value.quality) && quality_known(next.quality))
                value += (1 - share) * (next.number - value);
            if (value > span->value.number || !quality_known(span->value.quality)) {
                span->peak = number;
                span->value = (struct value){value, total->value.quality};
            }
            span->gap |= total->gap;
        }
    }
    timeline_mark_spikes(timeline, least_rise);
}

size_t timeline_find(const struct timeline *timeline, uint64_t number)
{
    size_t index = timeline->length - 1;
    while (index > 0 && timeline->spans[index].first > number)
        index--;
    return index;
}

uint64_t timeline_next_spike(const struct timeline *timeline, uint64_t number, bool later)
{
    uint64_t earlier = 0;
    const struct span *end = timeline->spans + timeline->length;
    for (const struct span *span = timeline->spans; span < end; span++) {
        if (!span->spike)
            continue;
        const struct span *highest = span;
        for (; span + 1 < end && span[1].spike; span++)
            highest = span[1].value.number > highest->value.number ? span + 1 : highest;
        if (later && highest->peak > number)
            return highest->peak;
        earlier = highest->peak < number ? highest->peak : earlier;
    }
    return later ? 0 : earlier;
}
