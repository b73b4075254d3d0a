#include "analysis/timeline.h"

#include <math.h>

#include "analysis/statistics.h"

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
    struct span *span = NULL;
    for (uint64_t number = ring_oldest(ring); number <= ring->newest; number++) {
        size_t age = ring_age(ring, number);
        const struct snapshot *snapshot = ring_at(ring, age);
        struct value value = metric_evaluate(metric, snapshot->total, snapshot->duration);
        value.number *= ring_share(ring, age);
        if (!span || number % snapshots == 0) {
            span = &timeline->spans[timeline->length++];
            *span = (struct span){number, number, .value = value};
        } else if (value.number > span->value.number || !quality_known(span->value.quality)) {
            span->peak = number;
            span->value = value;
        }
        span->gap |= snapshot->lost.snapshots > 0;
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
