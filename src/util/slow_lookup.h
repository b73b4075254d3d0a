/*
 * Runs calls that can wait without limit, such as for a directory server, another process or a
 * disk, on worker threads. The thread that submits them never waits longer than it chooses to.
 *
 * A pool has one worker, and starts another whenever all of its workers are stuck. Give each
 * source that can hang a pool of its own, so that it cannot use up the workers of another.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { LOOKUP_QUEUE_MAX = 16384 };

enum lookup_state { LOOKUP_QUEUED, LOOKUP_RUNNING, LOOKUP_ABANDONED, LOOKUP_DONE };

/* The first member of a structure that holds the question and gets the answer. */
struct slow_lookup {
    void (*run)(struct slow_lookup *lookup); /* may outlive the submitter, so borrows nothing */
    void (*destroy)(struct slow_lookup *lookup);
    uint64_t key; /* those with one key run in turn, so a stuck target takes one worker */

    _Atomic enum lookup_state state; /* set by the pool */

    /* Private. */
    bool out_of_memory;
    uint64_t round;
    int64_t began;
    TAILQ_ENTRY(slow_lookup) link;
};

struct lookup_pool;

/* Its workers keep only `capabilities`, a set as for capabilities_keep. NULL without memory. */
struct lookup_pool *lookup_pool_new(size_t workers_max, uint64_t capabilities);

/* Release all lookups first. A worker that is stuck is left behind, and ends with the process. */
void lookup_pool_free(struct lookup_pool *pool);

/* Queues a lookup. If the queue is full, it destroys the lookup and returns false. */
bool lookup_submit(struct lookup_pool *pool, struct slow_lookup *lookup);

/* Sets the workers going. That is a step of its own, so that many lookups share one wake-up. */
void lookup_pool_start(struct lookup_pool *pool);

/*
 * Waits for the lookups that were submitted since the last call, but not past `deadline` on the
 * monotonic clock.
 */
void lookup_pool_wait(struct lookup_pool *pool, int64_t deadline);

/* Once this is true, the submitter may read the answer. Calls out_of_memory if the lookup did. */
bool lookup_is_done(const struct slow_lookup *lookup);

/* Cancels a lookup, which may be NULL, and destroys it as soon as it does not run. */
void lookup_release(struct lookup_pool *pool, struct slow_lookup *lookup);
