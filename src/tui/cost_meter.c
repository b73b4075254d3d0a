#include "tui/cost_meter.h"

#include <math.h>

#include "util/clock.h"

/* An interval's weight falls to a third in this time. */
#define DECAY_TIME (30 * SECOND)

void cost_meter_update(struct cost_meter *meter, const struct ring *ring)
{
    uint64_t number = MAX(MAX(meter->skipped_to, (uint64_t)1) + 1, ring_oldest(ring));
    for (; number <= ring->newest; number++) {
        const struct snapshot *snapshot = ring_at(ring, ring_age(ring, number));
        double kept = exp(-(double)snapshot->duration / DECAY_TIME);
        meter->cpu_time = kept * meter->cpu_time + (double)snapshot->cost.cpu_time;
        meter->duration = kept * meter->duration + (double)snapshot->duration;
        meter->skipped_to = number;
    }
}

void cost_meter_skip(struct cost_meter *meter, const struct ring *ring)
{
    meter->skipped_to = ring->newest + 2;
}
