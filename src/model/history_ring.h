/* The history: a ring buffer of the newest snapshots, limited in time and in bytes. */
#pragma once

#include "data/snapshot.h"
#include "store/file_position.h"

struct ring_entry {
    struct snapshot *snapshot;
    struct file_position position; /* set only by a replay window */
    size_t bytes;
    size_t profile_bytes; /* the part of `bytes` that can give way */
    int64_t end;          /* on the ring's own clock, which does not jump as the wall clock can */
};

/*
 * Set the two limits, and zero the rest. The newest snapshot is kept whatever they are. Profiles
 * may take half of `max_bytes`. Past that, the oldest snapshots are replaced by copies without
 * samples.
 */
struct ring {
    int64_t max_span;
    size_t max_bytes;
    bool held; /* the user is looking at the past, so only the limit in bytes applies */

    struct ring_entry *entries;
    size_t capacity;
    size_t oldest;
    size_t length;
    uint64_t newest; /* the number of the newest snapshot; the first one pushed has 1 */
    int64_t counted; /* the sum of all durations, which is ring_span without the gaps */
    size_t bytes;
    size_t profile_bytes;
    uint64_t unsampled; /* the profiles up to the snapshot with this number have given way */
};

/* Takes over the caller's reference to the snapshot. */
void ring_push(struct ring *ring, struct snapshot *snapshot);

void ring_drop_oldest(struct ring *ring);

/* The snapshot that is `age` intervals before the newest, or NULL. */
struct snapshot *ring_at(const struct ring *ring, size_t age);

/* The entry of the snapshot of this age, which must exist. */
struct ring_entry *ring_entry_at(const struct ring *ring, size_t age);

/* The number of the first snapshot that ended at `time` or later, or else of the newest. */
uint64_t ring_find_time(const struct ring *ring, int64_t time);

/* The time from the end of the snapshot of this age, which must exist, to the end of the newest. */
int64_t ring_offset(const struct ring *ring, size_t age);

/*
 * The weight to give an interval's rates, normally 1. An interval that was cut short, as the first
 * one is, has noisy rates. Its weight is its length divided by that of the next interval.
 */
double ring_share(const struct ring *ring, size_t age);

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
