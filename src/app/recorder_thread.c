#include "app/recorder_thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "app/message.h"
#include "sampler/snapshot_queue.h"

struct recorder_thread {
    struct recorder recorder;
    struct mailbox mailbox;
    pthread_t thread;
    atomic_bool failed;
    bool dropping;
};

/* A full disk is when the metrics are needed most, so a failure ends only the recording. */
static void *run_thread(void *argument)
{
    struct recorder_thread *thread = argument;
    struct error error;
    while (!mailbox_is_done(&thread->mailbox, &error)) {
        poll(&(struct pollfd){.fd = thread->mailbox.fd, .events = POLLIN}, 1, -1);
        struct sample *sample = mailbox_take(&thread->mailbox);
        if (sample && !recorder_add(&thread->recorder, sample, &error)) {
            thread->failed = true;
            message("%s; serving goes on without it", error.message);
            recorder_close(&thread->recorder, &error);
        }
        sample_release(sample);
    }
    return NULL;
}

struct recorder_thread *recorder_thread_start(struct recorder *recorder, struct error *error)
{
    struct recorder_thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        error_no_memory(error);
        return NULL;
    }
    thread->recorder = *recorder;
    if (mailbox_init(&thread->mailbox, error) &&
        ((errno = pthread_create(&thread->thread, NULL, run_thread, thread)) == 0 ||
         error_system(error, "cannot start the recorder's thread"))) {
        *recorder = (struct recorder){0};
        return thread;
    }
    mailbox_destroy(&thread->mailbox);
    free(thread);
    return NULL;
}

bool recorder_thread_add(struct recorder_thread *thread, const struct sample *sample)
{
    if (thread->failed)
        return true;
    struct sample *copy = sample_copy(sample);
    if (copy)
        thread->dropping = !mailbox_post(&thread->mailbox, copy, false);
    return copy != NULL;
}

bool recorder_thread_is_recording(const struct recorder_thread *thread)
{
    return !thread->failed && !thread->dropping;
}

bool recorder_thread_close(struct recorder_thread *thread, struct error *error)
{
    if (!thread)
        return true;
    mailbox_close(&thread->mailbox, &(struct error){0});
    pthread_join(thread->thread, NULL);
    bool done = recorder_close(&thread->recorder, error);
    mailbox_destroy(&thread->mailbox);
    free(thread);
    return done;
}
