/*
 * Runs calls that can wait without limit, such as for a directory server, another process or a
 * disk, on worker threads. The thread that submits them never waits longer than it chooses to.
 *
 * A pool has one worker, and starts another whenever all of its workers are stuck. Give each
 * source that can hang a pool of its own, so that one source cannot use up another's workers.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { LOOKUP_QUEUE_MAX = 16384 };

enum lookup_state { LOOKUP_QUEUED, LOOKUP_RUNNING, LOOKUP_ABANDONED, LOOKUP_DONE };

/* Make this the first field of a structure that holds the request and gets the result. */
struct slow_lookup {
    void (*run)(struct slow_lookup *lookup); /* may outlive the submitter and its data */
    void (*destroy)(struct slow_lookup *lookup);
    uint64_t key; /* lookups with the same key run in turn, so a stuck target blocks one worker */

    _Atomic enum lookup_state state; /* set by the pool */

    /* Only the pool uses the remaining fields. */
    bool out_of_memory;
    uint64_t batch;
    int64_t start_time;
    TAILQ_ENTRY(slow_lookup) link;
};

struct lookup_pool;

/* The pool's workers keep only `capabilities`, which is a set as for capabilities_keep. */
struct lookup_pool *lookup_pool_new(size_t workers_max, uint64_t capabilities);

/* Has the workers drop all but these capabilities too. A busy one does so after its lookup. */
void lookup_pool_restrict(struct lookup_pool *pool, uint64_t capabilities);

/* Release all lookups first. A worker that is stuck is left behind, and ends with the process. */
void lookup_pool_free(struct lookup_pool *pool);

/* Queues a lookup. If the queue is full, destroys the lookup and returns false. */
bool lookup_submit(struct lookup_pool *pool, struct slow_lookup *lookup);

/* Wakes a worker. This is separate from lookup_submit, so that many lookups share one wake-up. */
void lookup_pool_start(struct lookup_pool *pool);

/*
 * Waits for the lookups that were submitted since the last call, but not past `deadline` on the
 * monotonic clock.
 */
void lookup_pool_wait(struct lookup_pool *pool, int64_t deadline);

/* Once this is true, the submitter may read the result. Calls out_of_memory if the lookup did. */
bool lookup_is_done(const struct slow_lookup *lookup);

/* Cancels a lookup, which may be NULL, and destroys it. A running lookup is destroyed later. */
void lookup_release(struct lookup_pool *pool, struct slow_lookup *lookup);
