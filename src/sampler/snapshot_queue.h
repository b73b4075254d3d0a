/* A bounded queue that carries snapshots from one thread to another. Posting never waits. */
#pragma once

#include <pthread.h>

#include "data/snapshot.h"
#include "util/error.h"

/* Counts and profiles may each take this many bytes, so that no profile costs any counts. */
enum { QUEUE_SNAPSHOTS_MAX = 256, QUEUE_BYTES_MAX = 16 << 20 };

struct snapshot_queue {
    int fd; /* readable when there is a snapshot, or the queue has closed */

    pthread_mutex_t lock;
    struct snapshot *snapshots[QUEUE_SNAPSHOTS_MAX + 1];
    size_t first;
    size_t length;
    size_t bytes; /* without the profiles */
    size_t profile_bytes;
    struct losses dropped;
    bool closed;
    struct error error;
};

bool snapshot_queue_init(struct snapshot_queue *queue, struct error *error);
void snapshot_queue_destroy(struct snapshot_queue *queue);

/*
 * Takes ownership of the snapshot. A full queue drops it and returns false, and the next snapshot
 * that is accepted reports the loss. The `last` snapshot is always accepted. If only its
 * profile has no room, that becomes a failed one.
 */
bool snapshot_queue_post(struct snapshot_queue *queue, struct snapshot *snapshot, bool last);

/* Says that no more snapshots will come. `error` says why, if it was a failure. */
void snapshot_queue_close(struct snapshot_queue *queue, const struct error *error);

/* The oldest snapshot, or NULL. */
struct snapshot *snapshot_queue_take(struct snapshot_queue *queue);

/* Whether the queue is closed and empty. If so, sets `error` to what it was closed with. */
bool snapshot_queue_is_done(struct snapshot_queue *queue, struct error *error);
