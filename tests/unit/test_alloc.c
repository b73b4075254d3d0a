/* Tests that a failed allocation jumps to the innermost catch_out_of_memory of its own thread. */
#include <pthread.h>
#include <stdlib.h>

#include "unit.h"
#include "util/alloc.h"
#include "util/array.h"

/* By default, the sanitizers end the program on an impossible allocation instead of failing it. */
const char *__asan_default_options(void);
const char *__tsan_default_options(void);

const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

const char *__tsan_default_options(void)
{
    return __asan_default_options();
}

/* Multiplied by 16, this count wraps around to 16 bytes, which could be allocated. */
#define WRAPPING_COUNT (SIZE_MAX / 16 + 2)

static void count_step(void *steps)
{
    ++*(int *)steps;
}

static void fail_after_one_step(void *steps)
{
    count_step(steps);
    free(xnonnull(NULL));
    count_step(steps);
}

TEST(work_stops_at_the_failure_and_the_catch_reports_it)
{
    int steps = 0;
    assert_false(catch_out_of_memory(fail_after_one_step, &steps));
    assert_int_equal(steps, 1);
    assert_true(catch_out_of_memory(count_step, &steps));
    assert_int_equal(steps, 2);
}

static void catch_inner_failure(void *steps)
{
    assert_false(catch_out_of_memory(fail_after_one_step, steps));
    count_step(steps);
}

static void fail_after_inner_failure(void *steps)
{
    catch_inner_failure(steps);
    fail_after_one_step(steps);
}

static void fail_after_inner_success(void *steps)
{
    assert_true(catch_out_of_memory(count_step, steps));
    fail_after_one_step(steps);
}

TEST(the_innermost_catch_takes_a_failure_and_then_restores_the_outer_catch)
{
    int steps[3] = {0};
    assert_true(catch_out_of_memory(catch_inner_failure, &steps[0]));
    assert_int_equal(steps[0], 2);
    assert_false(catch_out_of_memory(fail_after_inner_failure, &steps[1]));
    assert_int_equal(steps[1], 3);
    assert_false(catch_out_of_memory(fail_after_inner_success, &steps[2]));
    assert_int_equal(steps[2], 2);
}

static void wait_twice(void *barrier)
{
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
}

static void *wait_under_a_catch(void *barrier)
{
    return catch_out_of_memory(wait_twice, barrier) ? barrier : NULL;
}

struct other_thread {
    pthread_t id;
    pthread_barrier_t barrier;
};

static void fail_while_another_thread_catches(void *context)
{
    struct other_thread *other = context;
    assert_int_equal(pthread_create(&other->id, NULL, wait_under_a_catch, &other->barrier), 0);
    pthread_barrier_wait(&other->barrier);
    out_of_memory();
}

TEST(each_thread_has_its_own_catch)
{
    struct other_thread other;
    void *succeeded;
    pthread_barrier_init(&other.barrier, NULL, 2);
    assert_false(catch_out_of_memory(fail_while_another_thread_catches, &other));
    pthread_barrier_wait(&other.barrier);
    pthread_join(other.id, &succeeded);
    assert_non_null(succeeded);
    pthread_barrier_destroy(&other.barrier);
}

struct array {
    char *items;
    size_t capacity;
};

static void overflow_calloc(void *array)
{
    ((struct array *)array)->items = xcalloc(WRAPPING_COUNT, 16);
}

static void overflow_reserve(void *context)
{
    struct array *array = context;
    array->items = array_reserve(array->items, &array->capacity, WRAPPING_COUNT, 16);
}

TEST(a_size_that_overflows_is_out_of_memory_and_leaves_the_array_intact)
{
    struct array array = {xstrdup("fifteen letters"), 1};
    assert_false(catch_out_of_memory(overflow_calloc, &array));
    assert_false(catch_out_of_memory(overflow_reserve, &array));
    assert_string_equal(array.items, "fifteen letters");
    assert_int_equal(array.capacity, 1);
    free(array.items);
}

static void allocate_nothing(void *context)
{
    (void)context;
    free(xmalloc(0));
    free(xcalloc(0, 8));
    free(xreallocarray(xmalloc(8), 0, 8));
}

TEST(an_empty_allocation_is_no_failure)
{
    assert_true(catch_out_of_memory(allocate_nothing, NULL));
}

RUN_TESTS(cmocka_unit_test(work_stops_at_the_failure_and_the_catch_reports_it),
          cmocka_unit_test(the_innermost_catch_takes_a_failure_and_then_restores_the_outer_catch),
          cmocka_unit_test(each_thread_has_its_own_catch),
          cmocka_unit_test(a_size_that_overflows_is_out_of_memory_and_leaves_the_array_intact),
          cmocka_unit_test(an_empty_allocation_is_no_failure))
