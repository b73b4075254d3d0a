#include "model/history_ring.h"

#include "util/alloc.h"

#include <stdlib.h>

static struct ring_entry *entry(const struct ring *ring, size_t from_oldest)
{
    return &ring->entries[(ring->oldest + from_oldest) % ring->capacity];
}

static void grow(struct ring *ring)
{
    size_t capacity = ring->capacity ? ring->capacity * 2 : 16;
    struct ring_entry *entries = xcalloc(capacity, sizeof *entries);

    for (size_t i = 0; i < ring->capacity; i++)
        entries[i] = *entry(ring, i);
    free(ring->entries);
    ring->entries = entries;
    ring->capacity = capacity;
    ring->oldest = 0;
}

void ring_drop_oldest(struct ring *ring)
{
    struct ring_entry oldest = *entry(ring, 0);
    ring->oldest = (ring->oldest + 1) % ring->capacity;
    ring->length--;
    ring->counted -= oldest.snapshot->duration;
    ring->bytes -= oldest.bytes;
    ring->profile_bytes -= oldest.profile_bytes;
    snapshot_release(oldest.snapshot);
}

/* If snapshots were dropped before this one, only the wall clock tells how long the gap was. */
static int64_t start_of(const struct ring *ring, const struct snapshot *snapshot)
{
    if (ring->length == 0)
        return 0;
    const struct ring_entry *last = entry(ring, ring->length - 1);
    int64_t hole = snapshot->time - snapshot->duration - last->snapshot->time;
    return last->end + (snapshot->lost.snapshots > 0 ? MAX(hole, 0) : 0);
}

/* The snapshot itself must not change, because another thread may be saving it. */
static void drop_profile(struct ring *ring, struct ring_entry *old)
{
    struct snapshot *copy = snapshot_copy(old->snapshot);
    snapshot_drop_profile(copy, "The profile of this interval gave way to newer ones.");
    size_t bytes = snapshot_bytes(copy) + sizeof *old;
    ring->bytes += bytes - old->bytes;
    ring->profile_bytes -= old->profile_bytes;
    snapshot_release(old->snapshot);
    *old = (struct ring_entry){copy, old->position, bytes, .end = old->end};
}

static void drop_old_profiles(struct ring *ring)
{
    ring->unsampled = MAX(ring->unsampled, ring_oldest(ring) - 1);
    while (ring->profile_bytes > ring->max_bytes / 2 && ring->unsampled + 1 < ring->newest) {
        struct ring_entry *old = ring_entry_at(ring, ring_age(ring, ++ring->unsampled));
        if (old->profile_bytes > 0)
            drop_profile(ring, old);
    }
}

void ring_push(struct ring *ring, struct snapshot *snapshot)
{
    if (ring->length == ring->capacity)
        grow(ring);
    size_t bytes = snapshot_bytes(snapshot) + sizeof(struct ring_entry);
    int64_t end = start_of(ring, snapshot) + snapshot->duration;
    size_t sampled =
        snapshot->profile && snapshot->profile->count ? profile_bytes(snapshot->profile) : 0;
    *entry(ring, ring->length++) =
        (struct ring_entry){snapshot, .bytes = bytes, .profile_bytes = sampled, .end = end};
    ring->newest++;
    ring->counted += snapshot->duration;
    ring->bytes += bytes;
    ring->profile_bytes += sampled;
    drop_old_profiles(ring);
    while (ring->length > 1 &&
           (ring->bytes > ring->max_bytes ||
            (!ring->held && ring->counted - entry(ring, 0)->snapshot->duration >= ring->max_span)))
        ring_drop_oldest(ring);
}

struct snapshot *ring_at(const struct ring *ring, size_t age)
{
    return age < ring->length ? entry(ring, ring->length - 1 - age)->snapshot : NULL;
}

struct ring_entry *ring_entry_at(const struct ring *ring, size_t age)
{
    return entry(ring, ring->length - 1 - age);
}

uint64_t ring_find_time(const struct ring *ring, int64_t time)
{
    size_t age = 0;
    while (age + 1 < ring->length && ring_at(ring, age + 1)->time >= time)
        age++;
    return ring->newest - age;
}

int64_t ring_offset(const struct ring *ring, size_t age)
{
    return entry(ring, ring->length - 1)->end - entry(ring, ring->length - 1 - age)->end;
}

double ring_share(const struct ring *ring, size_t age)
{
    int64_t own = ring_at(ring, age)->duration;
    int64_t next = age > 0 ? ring_at(ring, age - 1)->duration : 0;
    return own < next / 3 ? (double)own / (double)next : 1;
}

int64_t ring_span(const struct ring *ring)
{
    return ring->length ? ring_offset(ring, ring->length - 1) + entry(ring, 0)->snapshot->duration
                        : 0;
}

void ring_free(struct ring *ring)
{
    while (ring->length > 0)
        ring_drop_oldest(ring);
    free(ring->entries);
    *ring = (struct ring){.max_span = ring->max_span, .max_bytes = ring->max_bytes};
}
