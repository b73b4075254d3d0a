/* Tests that every CPU keeps its number: in a row, in the totals and in a recording. */
#include "model/totals.h"
#include "store/snapshot_parser.h"
#include "store/snapshot_serializer.h"
#include "unit.h"

static void assert_cpus(const struct rows *rows, uint64_t pid, const char *expected)
{
    struct cpu_mask mask = {0};
    char text[64];
    cpu_mask_add_packed(&mask, &rows_find(rows, pid)->cpus);
    cpu_mask_format(text, sizeof text, &mask);
    assert_string_equal(text, expected);
}

/* The list of CPUs ends with a 0. */
static void add_process(struct snapshot *snapshot, pid_t pid, const unsigned *cpus)
{
    struct row *row = fake_row(snapshot, pid, "worker", 1, 1, 1);
    for (; *cpus; cpus++)
        packed_cpus_set(&row->cpus, *cpus);
}

static struct snapshot *on_many_cpus(void)
{
    struct snapshot *snapshot = fake_snapshot();
    add_process(snapshot, 2, (const unsigned[]){1, 2, 3, 8, 63, 64, 254, 0});
    add_process(snapshot, 4, (const unsigned[]){7, 254, 255, 256, 383, 8191, 0});
    add_process(snapshot, 6, (const unsigned[]){300, 0});
    snapshot_seal(snapshot);
    return snapshot;
}

TEST(each_cpu_has_its_own_bit_and_only_those_from_255_on_take_memory)
{
    struct snapshot *snapshot = on_many_cpus();
    const struct packed_cpus *high = &rows_find(&snapshot->processes, 6)->cpus;
    assert_cpus(&snapshot->processes, 2, "1-3,8,63-64,254");
    assert_cpus(&snapshot->processes, 4, "7,254-256,383,8191");
    for (unsigned cpu = 0; cpu < 8192; cpu++)
        assert_int_equal(packed_cpus_has(high, cpu), cpu == 300);
    assert_int_equal(sizeof *high, 32);
    assert_int_equal(packed_cpus_bytes(&rows_find(&snapshot->processes, 2)->cpus), 0);
    assert_int_equal(packed_cpus_bytes(high), 40);
    snapshot_release(snapshot);
}

TEST(the_totals_and_their_copy_have_the_cpus_of_every_interval)
{
    struct totals *totals = totals_new(fake_run());
    struct snapshot *first = on_many_cpus();
    struct snapshot *second = fake_snapshot();
    add_process(second, 1, (const unsigned[]){500, 0});
    add_process(second, 6, (const unsigned[]){5, 301, 900, 0});
    snapshot_seal(second);
    totals_add(totals, first);
    totals_add(totals, second);
    assert_cpus(&first->processes, 6, "300");
    snapshot_release(first);
    snapshot_release(second);
    struct totals *copy = totals_copy(totals);
    totals_free(totals);
    assert_cpus(&copy->sum->processes, 1, "500");
    assert_cpus(&copy->sum->processes, 4, "7,254-256,383,8191");
    assert_cpus(&copy->sum->processes, 6, "5,300-301,900");
    totals_free(copy);
}

/* Releases the snapshot, and returns what a reader makes of it without its last `cut` bytes. */
static struct snapshot *store_and_read(struct snapshot *snapshot, size_t cut)
{
    struct snapshot_parser parser = {.stored_events = FAKE_EVENTS, .events = FAKE_EVENTS};
    struct buffer bytes = {0};
    int64_t budget = 1 << 20;
    assert_true(snapshot_serialize(&bytes, snapshot));
    buffer_truncate(&bytes, bytes.length - cut);
    struct varint_reader in = varint_reader_of(&bytes);
    struct snapshot *read = snapshot_parser_read(&parser, &in, &budget);
    assert_non_null(read);
    snapshot_parser_free(&parser);
    buffer_free(&bytes);
    snapshot_release(snapshot);
    return read;
}

TEST(a_recording_has_every_number)
{
    struct snapshot *read = store_and_read(on_many_cpus(), 0);
    assert_cpus(&read->processes, 2, "1-3,8,63-64,254");
    assert_cpus(&read->processes, 4, "7,254-256,383,8191");
    assert_cpus(&read->processes, 6, "300");
    snapshot_release(read);
}

TEST(a_recording_without_the_high_cpus_says_so_also_when_it_is_recorded_again)
{
    struct snapshot *snapshot = fake_snapshot();
    add_process(snapshot, 1, (const unsigned[]){9, 256, 0});
    /* The last two bytes are the length and the one word of the high CPUs. */
    struct snapshot *read = store_and_read(store_and_read(snapshot, 2), 0);
    assert_cpus(&read->processes, 1, "9,255+");
    assert_true(packed_cpus_has(&rows_at(&read->processes, 0)->cpus, 700));
    snapshot_release(read);
}

RUN_TESTS(
    cmocka_unit_test(each_cpu_has_its_own_bit_and_only_those_from_255_on_take_memory),
    cmocka_unit_test(the_totals_and_their_copy_have_the_cpus_of_every_interval),
    cmocka_unit_test(a_recording_has_every_number),
    cmocka_unit_test(a_recording_without_the_high_cpus_says_so_also_when_it_is_recorded_again))
