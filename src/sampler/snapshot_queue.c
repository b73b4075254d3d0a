#include "sampler/snapshot_queue.h"

#include <sys/eventfd.h>

#include "util/debug_log.h"
#include "util/file.h"

bool snapshot_queue_init(struct snapshot_queue *queue, struct error *error)
{
    *queue = (struct snapshot_queue){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                     .lock = PTHREAD_MUTEX_INITIALIZER};
    return queue->fd >= 0 || error_system(error, "cannot create an eventfd");
}

void snapshot_queue_destroy(struct snapshot_queue *queue)
{
    for (struct snapshot *snapshot; (snapshot = snapshot_queue_take(queue));)
        snapshot_release(snapshot);
    file_close(&queue->fd);
}

static struct snapshot **place(struct snapshot_queue *queue, size_t index)
{
    return &queue->snapshots[(queue->first + index) % COUNT_OF(queue->snapshots)];
}

static bool has_room_for_profile(struct snapshot_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool room = queue->profile_bytes < QUEUE_BYTES_MAX;
    pthread_mutex_unlock(&queue->lock);
    return room;
}

bool snapshot_queue_post(struct snapshot_queue *queue, struct snapshot *snapshot, bool last)
{
    if (!last && snapshot->profile && snapshot->profile->count && !has_room_for_profile(queue))
        snapshot_drop_profile(snapshot, "The profiles of some intervals were dropped, because "
                                        "pmctop's output could not keep up.");
    size_t sampled = profile_bytes(snapshot->profile);
    size_t bytes = snapshot_bytes(snapshot) - sampled;
    pthread_mutex_lock(&queue->lock);
    bool accepted = last || (queue->length < QUEUE_SNAPSHOTS_MAX && queue->bytes < QUEUE_BYTES_MAX);
    if (accepted) {
        losses_add(&snapshot->lost, &queue->dropped);
        queue->dropped = (struct losses){0};
        *place(queue, queue->length++) = snapshot;
        queue->bytes += bytes;
        queue->profile_bytes += sampled;
        eventfd_write(queue->fd, 1);
    } else {
        losses_add(&queue->dropped, &snapshot->lost);
        queue->dropped.snapshots++;
    }
    pthread_mutex_unlock(&queue->lock);
    if (!accepted) {
        debug_log("a snapshot was dropped, because its queue is full");
        snapshot_release(snapshot);
    }
    return accepted;
}

void snapshot_queue_close(struct snapshot_queue *queue, const struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    queue->error = *error;
    eventfd_write(queue->fd, 1);
    pthread_mutex_unlock(&queue->lock);
}

struct snapshot *snapshot_queue_take(struct snapshot_queue *queue)
{
    struct snapshot *snapshot = NULL;
    eventfd_t posted;
    pthread_mutex_lock(&queue->lock);
    if (queue->length > 0) {
        snapshot = *place(queue, 0);
        queue->first++;
        queue->length--;
        size_t sampled = profile_bytes(snapshot->profile);
        queue->bytes -= snapshot_bytes(snapshot) - sampled;
        queue->profile_bytes -= sampled;
    }
    if (queue->length == 0 && !queue->closed)
        eventfd_read(queue->fd, &posted);
    pthread_mutex_unlock(&queue->lock);
    return snapshot;
}

bool snapshot_queue_is_done(struct snapshot_queue *queue, struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    bool done = queue->closed && queue->length == 0;
    if (done)
        *error = queue->error;
    pthread_mutex_unlock(&queue->lock);
    return done;
}
