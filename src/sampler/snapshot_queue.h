/* Carries samples from the sampler's thread to the main one. Posting never waits. */
#pragma once

#include <pthread.h>

#include "data/snapshot.h"
#include "util/error.h"

enum { MAILBOX_SAMPLES = 256, MAILBOX_BYTES = 16 << 20 };

struct mailbox {
    int fd; /* readable when there is a sample, or the mailbox has closed */

    pthread_mutex_t lock;
    struct sample *samples[MAILBOX_SAMPLES + 1];
    size_t first;
    size_t length;
    size_t bytes;
    struct losses dropped;
    bool closed;
    struct error error;
};

bool mailbox_init(struct mailbox *mailbox, struct error *error);
void mailbox_destroy(struct mailbox *mailbox);

/*
 * Takes over the sample. A full mailbox drops it, returns false and tells of that in the next one
 * that it accepts; but there is always room for the `last`.
 */
bool mailbox_post(struct mailbox *mailbox, struct sample *sample, bool last);

/* No more samples will come. `error` says why, if it was a failure. */
void mailbox_close(struct mailbox *mailbox, const struct error *error);

/* The oldest sample, or NULL. */
struct sample *mailbox_take(struct mailbox *mailbox);

/* Whether it is closed and empty. If so, sets `error` to what mailbox_close was given. */
bool mailbox_is_done(struct mailbox *mailbox, struct error *error);
