#include "model/history_ring.h"

#include "util/alloc.h"

#include <stdlib.h>

enum { CACHE_BYTES_MIN = 3 << 20 };

static struct ring_entry *entry(const struct ring *ring, size_t from_oldest)
{
    return &ring->entries[(ring->oldest + from_oldest) & (ring->capacity - 1)];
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

/* Packed rows share the cost of their entities, since most processes are in many snapshots. */
static void charge_entity(const struct entity *entity, void *context)
{
    struct ring *ring = context;
    if (map_count(&ring->entities, (uintptr_t)entity, 1) == 1)
        ring->bytes += entity->bytes + RING_ENTITY_OVERHEAD;
}

static void refund_entity(const struct entity *entity, void *context)
{
    struct ring *ring = context;
    if (map_count(&ring->entities, (uintptr_t)entity, -1) == 0)
        ring->bytes -= entity->bytes + RING_ENTITY_OVERHEAD;
}

static void charge(struct ring *ring, struct ring_entry *at)
{
    const struct snapshot *snapshot = at->snapshot;
    at->bytes = snapshot_bytes(snapshot) + sizeof *at;
    at->profile_bytes =
        snapshot->profile && snapshot->profile->count ? profile_bytes(snapshot->profile) : 0;
    ring->bytes += at->bytes;
    ring->profile_bytes += at->profile_bytes;
    if (snapshot->packed)
        snapshot_visit_entities(snapshot, charge_entity, ring);
    else
        ring->unpacked_bytes += at->bytes;
}

static void refund(struct ring *ring, const struct ring_entry *at)
{
    ring->bytes -= at->bytes;
    ring->profile_bytes -= at->profile_bytes;
    if (at->snapshot->packed)
        snapshot_visit_entities(at->snapshot, refund_entity, ring);
    else
        ring->unpacked_bytes -= at->bytes;
}

void ring_drop_oldest(struct ring *ring)
{
    struct ring_entry oldest = *entry(ring, 0);
    ring->oldest = (ring->oldest + 1) % ring->capacity;
    ring->length--;
    ring->counted -= oldest.duration;
    refund(ring, &oldest);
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
    if (old->snapshot->packed)
        copy = snapshot_pack(copy);
    refund(ring, old);
    snapshot_release(old->snapshot);
    old->snapshot = copy;
    charge(ring, old);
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

static void pack_older(struct ring *ring)
{
    ring->packed_up_to = MAX(ring->packed_up_to, ring_oldest(ring) - 1);
    while (ring->packed_up_to + 1 < ring->newest && ring->unpacked_bytes > ring->max_unpacked) {
        struct ring_entry *old = ring_entry_at(ring, ring_age(ring, ++ring->packed_up_to));
        refund(ring, old);
        old->snapshot = snapshot_pack(old->snapshot);
        charge(ring, old);
    }
}

void ring_push(struct ring *ring, struct snapshot *snapshot)
{
    if (ring->length == ring->capacity)
        grow(ring);
    if (!ring->cache)
        ring->cache = history_cache_new(MAX(ring->max_cached, (size_t)CACHE_BYTES_MIN));
    int64_t end = start_of(ring, snapshot) + snapshot->duration;
    *entry(ring, ring->length++) =
        (struct ring_entry){snapshot, .duration = snapshot->duration, .end = end};
    ring->newest++;
    ring->counted += snapshot->duration;
    charge(ring, ring_entry_at(ring, 0));
    while (ring->length > 1 && !ring->held &&
           ring->counted - entry(ring, 0)->duration >= ring->max_span)
        ring_drop_oldest(ring);
    drop_old_profiles(ring);
    pack_older(ring);
    while (ring->length > 1 && ring->bytes > ring->max_bytes)
        ring_drop_oldest(ring);
}

struct snapshot *ring_at(const struct ring *ring, size_t age)
{
    if (age == 0 && ring->shown)
        return ring->shown;
    return age < ring->length ? entry(ring, ring->length - 1 - age)->snapshot : NULL;
}

uint64_t ring_find_time(const struct ring *ring, int64_t time)
{
    size_t age = 0;
    while (age + 1 < ring->length && ring_at(ring, age + 1)->time >= time)
        age++;
    return ring->newest - age;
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
    map_free(&ring->entities, NULL);
    history_cache_free(ring->cache);
    *ring = (struct ring){ring->max_span, ring->max_bytes, ring->max_unpacked,
                          .max_cached = ring->max_cached};
}
