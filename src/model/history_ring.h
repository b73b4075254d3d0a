/* The history: a ring buffer of the newest snapshots, limited in time and in bytes. */
#pragma once

#include "data/snapshot.h"
#include "model/history_cache.h"
#include "store/file_position.h"
#include "util/hash_map.h"

/* What an entity of packed rows takes in the allocator, and in the ring's `entities`. */
enum { RING_ENTITY_OVERHEAD = 48 };

struct ring_entry {
    struct snapshot *snapshot;
    struct file_position position; /* set only by a replay window */
    size_t bytes;
    size_t profile_bytes; /* the part of `bytes` that can give way */
    int64_t duration;     /* the snapshot's */
    int64_t end;          /* on the ring's own clock, which does not jump as the wall clock can */
};

/*
 * Set the two limits, and zero the rest. The newest snapshot is kept whatever they are. Profiles
 * may take half of `max_bytes`. Past that, the oldest snapshots are replaced by copies without
 * samples. By default, all snapshots but the newest are packed.
 */
struct ring {
    int64_t max_span;
    size_t max_bytes;
    size_t max_unpacked; /* if set, the newer snapshots stay unpacked up to these bytes */
    size_t max_cached;   /* if set, the cache may be this large */
    bool held;           /* the user is looking at the past, so only the limit in bytes applies */

    struct ring_entry *entries;
    size_t capacity; /* a power of two */
    size_t oldest;
    size_t length;
    uint64_t newest; /* the number of the newest snapshot; the first one pushed has 1 */
    int64_t counted; /* the sum of all durations, which is ring_span without the gaps */
    size_t bytes;
    size_t profile_bytes;
    uint64_t unsampled;    /* the profiles up to the snapshot with this number have given way */
    uint64_t packed_up_to; /* the number of the newest snapshot that is packed */
    size_t unpacked_bytes;
    struct map entities; /* by address, the number of packed rows that have each */
    struct history_cache *cache;

    /* Only in a copy of the ring that was cut short: its newest snapshot, unpacked. */
    struct snapshot *shown;
};

/* Takes over the caller's reference to the snapshot. */
void ring_push(struct ring *ring, struct snapshot *snapshot);

void ring_drop_oldest(struct ring *ring);

/* The entry of the snapshot of this age, which must exist. */
static inline struct ring_entry *ring_entry_at(const struct ring *ring, size_t age)
{
    return &ring->entries[(ring->oldest + ring->length - 1 - age) & (ring->capacity - 1)];
}

/* The snapshot that is `age` intervals before the newest, or NULL. Any older one may be packed. */
struct snapshot *ring_at(const struct ring *ring, size_t age);

/* The number of the first snapshot that ended at `time` or later, or else of the newest. */
uint64_t ring_find_time(const struct ring *ring, int64_t time);

/* The time from the end of the snapshot of this age, which must exist, to the end of the newest. */
static inline int64_t ring_offset(const struct ring *ring, size_t age)
{
    return ring_entry_at(ring, 0)->end - ring_entry_at(ring, age)->end;
}

/*
 * The weight to give an interval's rates, normally 1. An interval that was cut short, as the first
 * one is, has noisy rates. Its weight is its length divided by that of the next interval.
 */
static inline double interval_share(int64_t duration, int64_t next_duration)
{
    return duration < next_duration / 3 ? (double)duration / (double)next_duration : 1;
}

static inline double ring_share(const struct ring *ring, size_t age)
{
    return interval_share(ring_entry_at(ring, age)->duration,
                          age > 0 ? ring_entry_at(ring, age - 1)->duration : 0);
}

/* From the start of the oldest snapshot to the end of the newest. */
int64_t ring_span(const struct ring *ring);

/* The number of the oldest snapshot. */
static inline uint64_t ring_oldest(const struct ring *ring)
{
    return ring->newest + 1 - ring->length;
}

/* The age of the snapshot with this number. */
static inline size_t ring_age(const struct ring *ring, uint64_t number)
{
    return (size_t)(ring->newest - number);
}

void ring_free(struct ring *ring);
