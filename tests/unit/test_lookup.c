/* Tests the worker pool of util/slow_lookup with lookups that hang. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "unit.h"
#include "util/slow_lookup.h"

/* A lookup that has a `gate` hangs until the test posts that semaphore. */
struct fake {
    struct slow_lookup head;
    sem_t *gate;
};

static atomic_int runs;
static atomic_int destroyed;

static void run(struct slow_lookup *head)
{
    runs++;
    if (((struct fake *)head)->gate)
        sem_wait(((struct fake *)head)->gate);
}

static void destroy(struct slow_lookup *head)
{
    free(head);
    destroyed++;
}

static struct slow_lookup *submit(struct lookup_pool *pool, uint64_t key, sem_t *gate)
{
    struct fake *fake = malloc(sizeof *fake);
    assert_non_null(fake);
    *fake = (struct fake){{run, destroy, .key = key}, gate};
    return lookup_submit(pool, &fake->head) ? &fake->head : NULL;
}

static void await_count(struct lookup_pool *pool, const atomic_int *count, int wanted)
{
    for (int64_t end = clock_read(CLOCK_MONOTONIC) + MINUTE; *count < wanted;) {
        assert_true(clock_read(CLOCK_MONOTONIC) < end);
        lookup_pool_start(pool);
        nanosleep(&(struct timespec){0, MILLISECOND}, NULL);
    }
}

TEST(a_stuck_lookup_blocks_only_lookups_with_the_same_key)
{
    static sem_t gate;
    struct lookup_pool *pool = lookup_pool_new(2, 0);
    runs = destroyed = 0;
    sem_init(&gate, 0, 0);
    struct slow_lookup *lookups[] = {submit(pool, 1, &gate), submit(pool, 1, NULL),
                                     submit(pool, 2, NULL), submit(pool, 3, NULL)};
    for (size_t i = 0; i < COUNT_OF(lookups); i++)
        assert_non_null(lookups[i]);
    await_count(pool, &runs, 3);
    lookup_pool_wait(pool, clock_read(CLOCK_MONOTONIC) + MILLISECOND);
    assert_true(lookup_is_done(lookups[2]));
    assert_false(lookup_is_done(lookups[0]) || lookup_is_done(lookups[1]));

    /* A running lookup is destroyed only when it returns. */
    lookup_release(pool, lookups[0]);
    assert_int_equal(destroyed, 0);
    sem_post(&gate);
    await_count(pool, &runs, 4);
    for (size_t i = 1; i < COUNT_OF(lookups); i++)
        lookup_release(pool, lookups[i]);
    await_count(pool, &destroyed, 4);
    lookup_pool_free(pool);
}

TEST(the_queue_is_bounded_and_a_released_lookup_never_runs)
{
    static struct slow_lookup *lookups[LOOKUP_QUEUE_MAX];
    struct lookup_pool *pool = lookup_pool_new(1, 0);
    runs = destroyed = 0;
    for (size_t i = 0; i < LOOKUP_QUEUE_MAX; i++)
        assert_non_null(lookups[i] = submit(pool, i, NULL));
    assert_null(submit(pool, 0, NULL));
    for (size_t i = 1; i < LOOKUP_QUEUE_MAX; i++)
        lookup_release(pool, lookups[i]);
    lookup_pool_wait(pool, clock_read(CLOCK_MONOTONIC) + MINUTE);
    assert_true(lookup_is_done(lookups[0]));
    assert_int_equal(runs, 1);
    lookup_release(pool, lookups[0]);
    assert_int_equal(destroyed, LOOKUP_QUEUE_MAX + 1);
    lookup_pool_free(pool);
}

static pthread_key_t exit_key;
static atomic_int exits;

static void exit_slowly(void *value)
{
    (void)value;
    nanosleep(&(struct timespec){0, 20 * MILLISECOND}, NULL);
    exits++;
}

static void arrange_slow_exit(struct slow_lookup *head)
{
    pthread_setspecific(exit_key, head);
}

TEST(an_idle_worker_is_gone_when_the_pool_is_freed)
{
    struct lookup_pool *pool = lookup_pool_new(1, 0);
    assert_int_equal(pthread_key_create(&exit_key, exit_slowly), 0);
    struct slow_lookup *lookup = submit(pool, 1, NULL);
    assert_non_null(lookup);
    lookup->run = arrange_slow_exit;
    lookup_pool_wait(pool, clock_read(CLOCK_MONOTONIC) + MINUTE);
    lookup_release(pool, lookup);
    lookup_pool_free(pool);
    assert_int_equal(exits, 1);
}

RUN_TESTS(cmocka_unit_test(an_idle_worker_is_gone_when_the_pool_is_freed),
          cmocka_unit_test(a_stuck_lookup_blocks_only_lookups_with_the_same_key),
          cmocka_unit_test(the_queue_is_bounded_and_a_released_lookup_never_runs))
