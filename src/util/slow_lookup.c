#include "util/slow_lookup.h"

#include <pthread.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/clock.h"

/* A lookup that has run for this long is taken to be stuck. */
#define STUCK_AFTER (5 * MILLISECOND)

/* How long lookup_pool_free waits for the lookups that are running. */
#define EXIT_TIMEOUT (100 * MILLISECOND)

enum { WORKER_STACK_SIZE = 1 << 20 };

TAILQ_HEAD(lookup_list, slow_lookup);

struct lookup_pool {
    size_t workers_max;
    uint64_t capabilities;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_progress;
    struct lookup_list queue;
    struct lookup_list running; /* the newest last */
    size_t queued;
    size_t workers;
    size_t idle_workers;
    uint64_t batch; /* each lookup_pool_wait ends a batch of lookups */
    size_t awaited; /* unfinished lookups of the current batch */
    bool has_exited;
    pthread_t exited; /* the last worker that left its loop, which has yet to be joined */
    bool closing;
    bool detached; /* lookup_pool_free has returned, so the last worker frees the pool */
};

struct lookup_pool *lookup_pool_new(size_t workers_max, uint64_t capabilities)
{
    struct lookup_pool *pool = xmalloc(sizeof *pool);
    *pool = (struct lookup_pool){workers_max, capabilities, PTHREAD_MUTEX_INITIALIZER,
                                 .has_work = PTHREAD_COND_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&pool->has_progress, &attributes);
    pthread_condattr_destroy(&attributes);
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->running);
    return pool;
}

/* The oldest queued lookup whose key differs from that of every running lookup, or NULL. */
static struct slow_lookup *next_lookup(const struct lookup_pool *pool)
{
    for (struct slow_lookup *next = TAILQ_FIRST(&pool->queue); next;
         next = TAILQ_NEXT(next, link)) {
        const struct slow_lookup *running = TAILQ_FIRST(&pool->running);
        while (running && running->key != next->key)
            running = TAILQ_NEXT(running, link);
        if (!running)
            return next;
    }
    return NULL;
}

static void stop_awaiting(struct lookup_pool *pool, const struct slow_lookup *lookup)
{
    if (lookup->batch == pool->batch && --pool->awaited == 0)
        pthread_cond_signal(&pool->has_progress);
}

static void call_run(void *context)
{
    struct slow_lookup *lookup = context;
    lookup->run(lookup);
}

/* Releases the pool's lock while the lookup runs. */
static void run_lookup(struct lookup_pool *pool, struct slow_lookup *lookup)
{
    TAILQ_REMOVE(&pool->queue, lookup, link);
    TAILQ_INSERT_TAIL(&pool->running, lookup, link);
    pool->queued--;
    pool->idle_workers--;
    lookup->state = LOOKUP_RUNNING;
    lookup->start_time = clock_read(CLOCK_MONOTONIC);
    pthread_mutex_unlock(&pool->lock);
    lookup->out_of_memory = !catch_out_of_memory(call_run, lookup);
    pthread_mutex_lock(&pool->lock);
    TAILQ_REMOVE(&pool->running, lookup, link);
    pool->idle_workers++;
    stop_awaiting(pool, lookup);
    if (lookup->state == LOOKUP_ABANDONED)
        lookup->destroy(lookup);
    else
        lookup->state = LOOKUP_DONE;
}

/* That worker has released the lock for good, so this cannot wait for long. */
static void join_exited(struct lookup_pool *pool)
{
    if (pool->has_exited)
        pthread_join(pool->exited, NULL);
    pool->has_exited = false;
}

static void *run_worker(void *argument)
{
    struct lookup_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (uint64_t kept = UINT64_MAX; !pool->closing;) {
        /* A worker that cannot drop its capabilities leaves the lookups to a later one. */
        if (kept != pool->capabilities &&
            !capabilities_keep(pool->capabilities, &(struct error){0}))
            break;
        kept = pool->capabilities;
        struct slow_lookup *lookup = next_lookup(pool);
        if (lookup)
            run_lookup(pool, lookup);
        else if (pool->idle_workers > 1)
            break;
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pool->idle_workers--;
    join_exited(pool);
    pool->exited = pthread_self();
    pool->has_exited = !pool->detached;
    if (pool->detached)
        pthread_detach(pthread_self());
    bool last = --pool->workers == 0 && pool->detached;
    pthread_cond_signal(&pool->has_progress);
    pthread_mutex_unlock(&pool->lock);
    if (last)
        free(pool);
    return NULL;
}

/* If the thread cannot be created, the lookups stay queued until the next attempt. */
static void add_worker(struct lookup_pool *pool)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    if (pthread_create(&thread, &attributes, run_worker, pool) == 0) {
        pool->workers++;
        pool->idle_workers++;
    }
    pthread_attr_destroy(&attributes);
}

static void wake_or_add_worker(struct lookup_pool *pool)
{
    if (!next_lookup(pool))
        return;
    const struct slow_lookup *newest = TAILQ_LAST(&pool->running, lookup_list);
    if (pool->idle_workers > 0)
        pthread_cond_signal(&pool->has_work);
    else if (pool->workers < pool->workers_max &&
             (!newest || clock_read(CLOCK_MONOTONIC) - newest->start_time >= STUCK_AFTER))
        add_worker(pool);
}

static void await_progress(struct lookup_pool *pool, int64_t deadline)
{
    struct timespec until = clock_timespec(deadline);
    pthread_cond_timedwait(&pool->has_progress, &pool->lock, &until);
}

void lookup_pool_free(struct lookup_pool *pool)
{
    if (!pool)
        return;
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + EXIT_TIMEOUT;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    while (pool->workers > 0 && clock_read(CLOCK_MONOTONIC) < deadline)
        await_progress(pool, deadline);
    while (pool->idle_workers > 0)
        pthread_cond_wait(&pool->has_progress, &pool->lock);
    /* LeakSanitizer cannot stop a thread that has more capabilities than the one that exits. */
    join_exited(pool);
    bool unused = pool->workers == 0;
    pool->detached = true;
    pthread_mutex_unlock(&pool->lock);
    if (unused)
        free(pool);
}

void lookup_pool_restrict(struct lookup_pool *pool, uint64_t capabilities)
{
    pthread_mutex_lock(&pool->lock);
    pool->capabilities &= capabilities;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
}

bool lookup_submit(struct lookup_pool *pool, struct slow_lookup *lookup)
{
    pthread_mutex_lock(&pool->lock);
    bool accepted = pool->queued < LOOKUP_QUEUE_MAX;
    if (accepted) {
        lookup->state = LOOKUP_QUEUED;
        lookup->batch = pool->batch;
        TAILQ_INSERT_TAIL(&pool->queue, lookup, link);
        pool->queued++;
        pool->awaited++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!accepted)
        lookup->destroy(lookup);
    return accepted;
}

void lookup_pool_start(struct lookup_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    wake_or_add_worker(pool);
    pthread_mutex_unlock(&pool->lock);
}

void lookup_pool_wait(struct lookup_pool *pool, int64_t deadline)
{
    pthread_mutex_lock(&pool->lock);
    for (int64_t now; pool->awaited > 0 && (now = clock_read(CLOCK_MONOTONIC)) < deadline;) {
        wake_or_add_worker(pool);
        await_progress(pool, MIN(now + STUCK_AFTER, deadline));
    }
    pool->batch++;
    pool->awaited = 0;
    pthread_mutex_unlock(&pool->lock);
}

bool lookup_is_done(const struct slow_lookup *lookup)
{
    bool done = lookup->state == LOOKUP_DONE;
    if (done && lookup->out_of_memory)
        out_of_memory();
    return done;
}

void lookup_release(struct lookup_pool *pool, struct slow_lookup *lookup)
{
    if (!lookup)
        return;
    pthread_mutex_lock(&pool->lock);
    bool running = lookup->state == LOOKUP_RUNNING;
    if (lookup->state == LOOKUP_QUEUED) {
        TAILQ_REMOVE(&pool->queue, lookup, link);
        pool->queued--;
        stop_awaiting(pool, lookup);
    }
    lookup->state = LOOKUP_ABANDONED;
    pthread_mutex_unlock(&pool->lock);
    if (!running)
        lookup->destroy(lookup);
}
