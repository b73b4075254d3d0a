/* What watching costs, as a mean that is steady enough for the title. */
#pragma once

#include "model/history_ring.h"

/* All zeros has seen nothing. */
struct cost_meter {
    double cpu_time; /* both sums give less weight to older intervals */
    double duration;
    uint64_t skipped_to; /* the number of the last snapshot that is not to be added */
};

/* Adds the ring's new snapshots, except the first, which has the work of starting. */
void cost_meter_update(struct cost_meter *meter, const struct ring *ring);

/* Leaves out the work that a key causes, in this interval and the next. */
void cost_meter_skip(struct cost_meter *meter, const struct ring *ring);
