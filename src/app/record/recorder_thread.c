#include "app/record/recorder_thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "app/message.h"
#include "sampler/snapshot_queue.h"
#include "util/alloc.h"

struct recorder_thread {
    struct recorder recorder;
    struct snapshot_queue queue;
    pthread_t thread;
    atomic_bool failed;
    atomic_bool out_of_memory;
    bool dropping;
};

/* A full disk is when the metrics are needed most, so a failure ends only the recording. */
static void record_snapshots(void *argument)
{
    struct recorder_thread *thread = argument;
    struct error error;
    while (!snapshot_queue_is_done(&thread->queue, &error)) {
        poll(&(struct pollfd){.fd = thread->queue.fd, .events = POLLIN}, 1, -1);
        struct snapshot *snapshot = snapshot_queue_take(&thread->queue);
        if (snapshot && !recorder_add(&thread->recorder, snapshot, &error)) {
            thread->failed = true;
            message("%s; serving goes on without it", error.message);
            recorder_close(&thread->recorder, &error);
        }
        snapshot_release(snapshot);
    }
}

static void *run_thread(void *argument)
{
    struct recorder_thread *thread = argument;
    thread->out_of_memory = !catch_out_of_memory(record_snapshots, thread);
    return NULL;
}

struct recorder_thread *recorder_thread_start(struct recorder *recorder, struct error *error)
{
    struct recorder_thread *thread = xcalloc(1, sizeof *thread);
    thread->recorder = *recorder;
    if (snapshot_queue_init(&thread->queue, error) &&
        ((errno = pthread_create(&thread->thread, NULL, run_thread, thread)) == 0 ||
         error_system(error, "cannot start the recorder's thread"))) {
        *recorder = (struct recorder){0};
        return thread;
    }
    snapshot_queue_destroy(&thread->queue);
    free(thread);
    return NULL;
}

void recorder_thread_add(struct recorder_thread *thread, const struct snapshot *snapshot)
{
    if (thread->out_of_memory)
        out_of_memory();
    if (!thread->failed)
        thread->dropping = !snapshot_queue_post(&thread->queue, snapshot_copy(snapshot), false);
}

bool recorder_thread_is_recording(const struct recorder_thread *thread)
{
    return !thread->failed && !thread->dropping;
}

bool recorder_thread_close(struct recorder_thread *thread, struct error *error)
{
    if (!thread)
        return true;
    snapshot_queue_close(&thread->queue, &(struct error){0});
    pthread_join(thread->thread, NULL);
    if (thread->out_of_memory)
        out_of_memory();
    bool ok = recorder_close(&thread->recorder, error);
    snapshot_queue_destroy(&thread->queue);
    free(thread);
    return ok;
}
