/* Profiles in the totals, in the history and in the sampler's queue, and their folded stacks. */
#include <stdlib.h>

#include "sampled.h"
#include "sampler/snapshot_queue.h"

static const struct profile *sum_of(const struct model *model)
{
    return model_totals(model)->profile;
}

static struct snapshot *failed_snapshot(const char *event)
{
    struct snapshot *snapshot = sampled_snapshot(event, "main", 1);
    snapshot_drop_profile(snapshot, "No room.");
    return snapshot;
}

TEST(the_totals_add_up_profiles_and_a_copy_stands_still)
{
    struct model model = new_model();
    fake_publish(&model, sampled_snapshot("cycles", "main/a", 10));
    fake_publish(&model, sampled_snapshot("cycles", "main/b", 5));
    struct totals *copy = totals_copy(model.totals);
    fake_publish(&model, sampled_snapshot("cycles", "main/a", 1));
    assert_folded(sum_of(&model), "app;main;a 11\napp;main;b 5\n");
    assert_int_equal(sum_of(&model)->info.flags, 0);
    assert_int_equal(sum_of(&model)->info.duration, 3 * SECOND);
    model_free(&model);
    assert_folded(copy->sum->profile, "app;main;a 10\napp;main;b 5\n");
    totals_free(copy);
}

TEST(another_event_or_target_starts_the_sum_anew)
{
    struct model model = new_model();
    fake_publish(&model, sampled_snapshot("cycles", "a", 10));
    struct snapshot *next = sampled_snapshot("cycles", "b", 5);
    next->profile->info.target.key = 7;
    fake_publish(&model, next);
    assert_folded(sum_of(&model), "app;b 5\n");
    assert_int_equal(sum_of(&model)->info.flags, 0);
    assert_string_equal(sum_of(&model)->info.notice, "");

    next = sampled_snapshot("page_faults", "c", 2);
    next->run_id = 1;
    fake_publish(&model, next);
    assert_folded(sum_of(&model), "app;c 2\n");
    assert_int_equal(sum_of(&model)->info.flags, PROFILE_PARTIAL);
    assert_contains(sum_of(&model)->info.notice, "of another event");
    model_free(&model);
}

TEST(a_sum_that_lacks_an_interval_is_partial)
{
    for (int flaw = 0; flaw < 6; flaw++) {
        struct model model = new_model();
        struct snapshot *good = sampled_snapshot("cycles", "a", 10);
        struct snapshot *bad = flaw / 2 == 0 ? failed_snapshot("cycles") : fake_snapshot();
        if (flaw / 2 == 2) {
            snapshot_release(bad);
            bad = sampled_snapshot("cycles", "a", 0);
            bad->lost.snapshots = 1;
        }
        fake_publish(&model, flaw % 2 ? good : bad);
        fake_publish(&model, flaw % 2 ? bad : good);
        assert_folded(sum_of(&model), "app;a 10\n");
        assert_int_equal(sum_of(&model)->info.flags, PROFILE_PARTIAL);
        model_free(&model);
    }
}

TEST(a_sum_of_failed_profiles_has_their_notice)
{
    struct model model = new_model();
    fake_publish(&model, failed_snapshot("cycles"));
    fake_publish(&model, failed_snapshot("cycles"));
    assert_true(sum_of(&model)->info.flags & PROFILE_FAILED);
    assert_string_equal(sum_of(&model)->info.notice, "No room.");
    model_free(&model);
}

static uint64_t self_weight(const struct profile *profile, const char *name)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->sample_count; i++)
        if (strcmp(profile_function(profile, profile->samples[i].stack)->name, name) == 0)
            weight += profile->samples[i].weight;
    return weight;
}

/* Each interval has a new process "cc", which exits, with random stacks. Returns their weight. */
static uint64_t add_compilers(struct model *model, uint64_t *self, size_t functions)
{
    uint64_t seed = 1;
    uint64_t weight = 0;
    model->totals->profiles.max_bytes = 1 << 17;
    for (pid_t pid = 100; pid < 300; pid++) {
        struct snapshot *snapshot = fake_snapshot();
        struct profile_builder builder = sampling_of("cycles");
        struct row *row = fake_row(snapshot, pid, "cc", 50, 1, 1);
        row->exited = true;
        add_stack(&builder, row->entity, "main/hot", 1000);
        for (int i = 0; i < 50; i++) {
            char stack[64] = "main";
            uint64_t function = 0;
            for (int depth = 0; depth < 5; depth++)
                text_append(stack, sizeof stack, "/f%d",
                            (int)(function = random_below(&seed, functions)));
            uint64_t more = 1 + random_below(&seed, 9);
            add_stack(&builder, row->entity, stack, more);
            self[function] += more;
        }
        snapshot->profile = profile_builder_finish(&builder);
        weight += snapshot->profile->weight;
        fake_publish(model, snapshot);
        assert_true(profile_builder_bytes(&model->totals->profiles.builder) <= 1 << 17);
    }
    return weight;
}

TEST(a_full_sum_keeps_self_weights_and_heavy_stacks)
{
    struct model model = new_model();
    uint64_t self[40] = {0};
    uint64_t weight = add_compilers(&model, self, COUNT_OF(self));
    const struct profile *sum = sum_of(&model);
    assert_int_equal(sum->weight, weight);
    assert_int_equal(sum->count, 200 * 51);
    assert_int_equal(sum->info.flags, PROFILE_MERGED);
    assert_string_equal(sum->info.notice, PROFILE_MERGED_NOTICE);
    for (size_t i = 0; i < COUNT_OF(self); i++) {
        char name[8];
        text_format(name, sizeof name, "f%zu", i);
        assert_int_equal(self_weight(sum, name), self[i]);
    }
    struct buffer folded = {0};
    assert_true(write_folded(&folded, sum, &(struct error){0}));
    assert_contains(folded.data, "cc;main;hot 200000\n");
    assert_contains(folded.data, "cc;[truncated];f0 ");
    assert_null(strstr(folded.data, "[other]"));
    buffer_free(&folded);
    model_free(&model);
}

TEST(endless_new_names_do_not_grow_the_sum)
{
    enum { FUNCTIONS = 100000 };
    struct model model = new_model();
    uint64_t *self = calloc(FUNCTIONS, sizeof *self);
    uint64_t weight = add_compilers(&model, self, FUNCTIONS);
    assert_int_equal(sum_of(&model)->weight, weight);
    assert_int_equal(self_weight(sum_of(&model), "hot"), 200000);
    assert_true(self_weight(sum_of(&model), FUNCTION_UNKNOWN) > 0);
    free(self);
    model_free(&model);
}

TEST(folded_names_stay_names)
{
    struct snapshot *snapshot = fake_snapshot();
    struct profile_builder builder = sampling_of("cycles");
    struct entity *first = fake_row(snapshot, 1, "a;b\n", 1, 1, 1)->entity;
    struct entity *second = fake_row(snapshot, 2, "a;b\n", 1, 1, 1)->entity;
    add_stack(&builder, first, "main/f(int, int) 12", 3);
    add_stack(&builder, second, "main/f(int, int) 12", 4);
    add_stack(&builder, first, "main/f(int, int)_12", 1);
    add_stack(&builder, first,
              "x\xc2\xa0"
              "1.5",
              2);
    add_stack(&builder, first, "bad\xff 1a", 5);
    builder.profile->info.lost_samples = 1;
    builder.profile->info.lost_weight = 9;
    snapshot->profile = profile_builder_finish(&builder);
    assert_folded(snapshot->profile, "[lost];[lost] 9\n"
                                     "a:b␊;bad� 1a 5\n"
                                     "a:b␊;main;f(int, int)_12 8\n"
                                     "a:b␊;x_1.5 2\n");
    snapshot_release(snapshot);
}

/* Its profile takes about a third of a MiB. */
static struct snapshot *large_snapshot(void)
{
    struct snapshot *snapshot = fake_snapshot();
    struct profile_builder builder = sampling_of("cycles");
    struct entity *task = fake_row(snapshot, 7, "app", 50, 1, 1)->entity;
    for (int i = 0; i < 1500; i++) {
        char name[16];
        text_format(name, sizeof name, "f%d", i);
        add_stack(&builder, task, name, 1);
    }
    snapshot->profile = profile_builder_finish(&builder);
    snapshot_seal(snapshot);
    return snapshot;
}

TEST(the_oldest_profiles_give_way_and_their_counts_stay)
{
    struct snapshot *first = large_snapshot();
    struct ring ring = {INT64_MAX, .max_bytes = 7 * profile_bytes(first->profile)};
    ring_push(&ring, snapshot_retain(first));
    for (int i = 1; i < 40; i++)
        ring_push(&ring, snapshot_copy(first));
    assert_int_equal(ring.length, 40);
    size_t bytes = 0;
    for (size_t age = 0; age < ring.length; age++) {
        const struct snapshot *snapshot = ring_at(&ring, age);
        assert_int_equal(snapshot->processes.length, 1);
        assert_int_equal(snapshot->profile->count, age < 3 ? 1500 : 0);
        assert_int_equal(snapshot->profile->info.flags, age < 3 ? 0 : PROFILE_FAILED);
        bytes += snapshot_bytes(snapshot) + sizeof(struct ring_entry);
    }
    /* The packed rows share one process. */
    assert_int_equal(ring.bytes,
                     bytes + rows_at(&first->processes, 0)->entity->bytes + RING_ENTITY_OVERHEAD);
    /* Another thread may be saving this one. */
    assert_int_equal(first->profile->count, 1500);
    ring_free(&ring);
    snapshot_release(first);
}

TEST(large_profiles_do_not_push_counts_out_of_the_queue)
{
    struct snapshot_queue queue;
    struct snapshot *large = large_snapshot();
    size_t fitting = QUEUE_BYTES_MAX / profile_bytes(large->profile) + 1;
    assert_true(snapshot_queue_init(&queue, &(struct error){0}));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < QUEUE_SNAPSHOTS_MAX; i++)
            assert_true(snapshot_queue_post(&queue, snapshot_copy(large), false));
        for (size_t i = 0; i < QUEUE_SNAPSHOTS_MAX; i++) {
            struct snapshot *snapshot = snapshot_queue_take(&queue);
            assert_int_equal(snapshot->profile->count, i < fitting ? 1500 : 0);
            assert_int_equal(snapshot->profile->info.flags, i < fitting ? 0 : PROFILE_FAILED);
            snapshot_release(snapshot);
        }
    }
    snapshot_queue_destroy(&queue);
    snapshot_release(large);
}

RUN_TESTS(cmocka_unit_test(the_totals_add_up_profiles_and_a_copy_stands_still),
          cmocka_unit_test(another_event_or_target_starts_the_sum_anew),
          cmocka_unit_test(a_sum_that_lacks_an_interval_is_partial),
          cmocka_unit_test(a_sum_of_failed_profiles_has_their_notice),
          cmocka_unit_test(a_full_sum_keeps_self_weights_and_heavy_stacks),
          cmocka_unit_test(endless_new_names_do_not_grow_the_sum),
          cmocka_unit_test(folded_names_stay_names),
          cmocka_unit_test(the_oldest_profiles_give_way_and_their_counts_stay),
          cmocka_unit_test(large_profiles_do_not_push_counts_out_of_the_queue))
