#include "collect/bpf/change_marks.h"
#include "model/history_cursor.h"
#include "model/metric_history.h"
#include "model/query.h"
#include "unit.h"

static uint64_t random_number(uint64_t *seed)
{
    return random_below(seed, 3) ? random_below(seed, UINT64_MAX) >> random_below(seed, 64) : 0;
}

static void fill_randomly(struct row *row, uint64_t *seed)
{
    for (size_t i = 0; i < FAKE_EVENTS; i++)
        row->counts[i] =
            (struct count){random_below(seed, 4) ? random_number(seed) : row->counts[0].value,
                           random_below(seed, 4) ? 0 : (unsigned)random_below(seed, 256)};
    for (size_t i = 0; i < MEMORY_FIELDS; i++)
        row->memory.bytes[i] =
            random_below(seed, 3) ? random_number(seed) << random_below(seed, 14) : MEMORY_UNKNOWN;
    for (uint64_t left = random_below(seed, 4); left > 0; left--)
        packed_cpus_set(&row->cpus,
                        (unsigned)random_below(seed, random_below(seed, 4) ? 260 : 9000));
    row->key += random_below(seed, 8) ? 0 : UINT64_C(1) << 40;
    row->processes = random_below(seed, 8) ? 1 : (uint32_t)random_below(seed, 9);
    row->state = (uint8_t)random_below(seed, STATE_BLOCKED + 1);
    row->exited = random_below(seed, 2);
    row->named = random_below(seed, 2);
    row->split = random_below(seed, 2);
    row->divided = random_below(seed, 2);
}

static void assert_same_row(const struct row *a, const struct row *b)
{
    assert_true(a->key == b->key && a->entity == b->entity && a->processes == b->processes);
    assert_true(a->state == b->state && a->exited == b->exited && a->named == b->named);
    assert_true(a->split == b->split && a->divided == b->divided);
    assert_memory_equal(&a->memory, &b->memory, sizeof a->memory);
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        assert_int_equal(packed_cpus_word(&a->cpus, i), packed_cpus_word(&b->cpus, i));
    for (size_t i = 0; i < FAKE_EVENTS; i++)
        assert_count(a->counts[i], b->counts[i].value, b->counts[i].quality);
}

TEST(packing_keeps_every_field_and_leaves_a_shared_snapshot_alone)
{
    uint64_t seed = 7;
    for (pid_t length = 0; length < 100; length++) {
        struct snapshot *made = fake_snapshot();
        for (pid_t pid = 1; pid <= length; pid++)
            fill_randomly(fake_row(made, 2 * pid, "name", 0, 0, 0), &seed);
        struct snapshot *packed = snapshot_pack(snapshot_retain(made));
        struct snapshot *unpacked = snapshot_unpack(packed);
        struct row_buffer buffer;
        assert_true(packed->packed && !made->packed && !unpacked->packed);
        assert_int_equal(unpacked->processes.length, length);
        for (size_t i = 0; i < (size_t)length; i++) {
            const struct row *row = rows_at(&made->processes, i);
            assert_same_row(rows_at(&unpacked->processes, i), row);
            assert_same_row(rows_look_up(&packed->processes, row->entity->id, &buffer), row);
            assert_null(rows_look_up(&packed->processes, row->entity->id + 1, &buffer));
        }
        snapshot_release(unpacked);
        snapshot_release(packed);
        snapshot_release(made);
    }
}

TEST(ten_minutes_of_2500_processes_fit_and_rewinding_has_every_row)
{
    enum { PROCESSES = 2500, INTERVALS = 600 };
    struct model model;
    struct history_cursor cursor = {0};
    struct snapshot *first = fake_snapshot();
    model_init(&model, fake_run(), HISTORY_DEFAULT, false);
    for (pid_t pid = 1; pid <= PROCESSES; pid++) {
        struct row *row =
            fake_row(first, pid, "name", 1, 1000 * (uint64_t)pid, 2000 * (uint64_t)pid);
        row->memory = (struct memory){{50 << 20, 900 << 20, MEMORY_UNKNOWN}};
        packed_cpus_set(&row->cpus, (unsigned)pid % 64);
    }
    for (int i = 0; i < INTERVALS; i++)
        fake_publish(&model, snapshot_copy(first));
    assert_int_equal(model.ring.length, INTERVALS);
    assert_in_range(model.ring.bytes / PROCESSES / INTERVALS, 8, 35);
    history_cursor_go(&cursor, &model, 1);
    const struct rows *rows = &ring_at(&cursor.model.ring, 0)->processes;
    assert_int_equal(rows->length, PROCESSES);
    for (size_t i = 0; i < PROCESSES; i++)
        assert_same_row(rows_at(rows, i), rows_at(&first->processes, i));
    while (model.ring.length > 0)
        ring_drop_oldest(&model.ring);
    assert_int_equal(model.ring.bytes + model.ring.entities.length, 0);
    history_cursor_free(&cursor);
    snapshot_release(first);
    model_free(&model);
}

/* There are more targets than the cache has series, and the ring drops its oldest snapshots. */
TEST(cached_figures_follow_their_target_their_metric_and_the_history)
{
    enum { GROUPS = 150, STEPS = 40 };
    struct model model;
    struct column columns[] = {column_named("cpu"), column_named("ipc")};
    uint64_t seed = 11;
    model_init(&model, fake_run(), STEPS * SECOND, false);
    for (uint64_t number = 1; number <= 100; number++) {
        struct snapshot *snapshot = fake_snapshot();
        for (pid_t pid = 0; pid < 2 * GROUPS; pid++) {
            char name[NAME_SIZE];
            text_format(name, sizeof name, "n%d", pid / 2);
            fake_row(snapshot, pid + 1, name, number + (uint64_t)pid / 2, 3 * number, 1);
        }
        fake_publish(&model, snapshot);
        for (int turn = 0; turn < 30; turn++) {
            size_t group = random_below(&seed, turn % 2 ? 3 : GROUPS);
            size_t column = random_below(&seed, 2);
            struct target target =
                target_new(GROUP_COMMAND, rows_at(&snapshot->processes, 2 * group)->entity);
            struct metric_history history = column_history(&columns[column], target);
            struct value values[STEPS];
            metric_history_plot(&model, &history, SECOND, values, STEPS);
            for (uint64_t age = 0; age < MIN(number, (uint64_t)STEPS); age++)
                assert_int_equal(values[STEPS - 1 - age].number + 0.5,
                                 column ? 3 * (number - age) : 2 * (number - age + group));
            entity_release(target.entity);
        }
    }
    model_free(&model);
}

TEST(the_last_row_of_an_idle_task_is_found_now_and_in_the_past)
{
    struct model model;
    struct history_cursor cursor = {0};
    struct target target = {0};
    uint64_t seed = 5;
    model_init(&model, fake_run(), 20 * SECOND, false);
    for (uint64_t number = 1; number <= 200; number++) {
        struct snapshot *snapshot = fake_snapshot();
        struct row *row = number % 30 == 1 ? fake_row(snapshot, 5, "name", 1, 1, 1) : NULL;
        target.entity = number == 1 ? entity_retain(row->entity) : target.entity;
        fake_publish(&model, snapshot);
        uint64_t shown = number - random_below(&seed, 2) * random_below(&seed, model.ring.length);
        history_cursor_hold(&cursor, &model, shown);
        size_t age = (shown - 1) % 30;
        assert_int_equal(target_life(&target, &cursor.model).age,
                         age < cursor.model.ring.length ? age : SIZE_MAX);
    }
    history_cursor_free(&cursor);
    entity_release(target.entity);
    model_free(&model);
}

static uint64_t total_cycles(const struct model *model, enum grouping grouping, const char *name)
{
    struct column cpu = column_named("cpu");
    struct result result = {0};
    uint64_t sum = 0;
    query_run(model,
              &(struct query){grouping, .totals = true, .order = column_order(&cpu, false, 0)},
              &result);
    for (size_t i = 0; i < result.length; i++)
        if (strcmp(result.entries[i].row->entity->name, name) == 0)
            sum += result.entries[i].row->counts[FAKE_CYCLES].value;
    assert_false(result.shows_unattributed);
    result_free(&result);
    return sum;
}

TEST(totals_keep_the_earlier_work_of_a_process_that_gets_a_thread_or_a_name)
{
    struct model model = new_model();
    for (uint64_t cycles = 1; cycles <= 10000; cycles *= 10) {
        struct snapshot *snapshot = fake_snapshot();
        struct row *row = fake_row(snapshot, 5, cycles == 1000 ? "cc" : "sh", 1, 0, cycles);
        struct entity *thread = NULL;
        row->split = cycles == 100;
        if (row->split)
            counts_add(rows_add(&snapshot->threads,
                                entity_update_thread(&thread, row->entity, 6, 6, 0, "worker"))
                           ->counts,
                       row->counts, FAKE_EVENTS);
        entity_release(thread);
        fake_publish(&model, snapshot);
    }
    assert_int_equal(total_cycles(&model, GROUP_PROCESS, "sh"), 11111);
    assert_int_equal(total_cycles(&model, GROUP_THREAD, "sh"), 11011);
    assert_int_equal(total_cycles(&model, GROUP_THREAD, "worker"), 100);
    assert_int_equal(total_cycles(&model, GROUP_COMMAND, "sh"), 10111);
    assert_int_equal(total_cycles(&model, GROUP_COMMAND, "cc"), 1000);
    model_free(&model);
}

TEST(proc_is_read_again_unless_every_mark_is_there_and_unchanged)
{
    static const struct slice_marks usual = {1, 2, 3};
    static const struct slice_marks others[] = {
        {9, 2, 3}, {1, 9, 3}, {SLICE_NO_MARK, 2, 3}, {1, 2, 9}, {1, 2, SLICE_NO_MARK}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct change_marks marks = {0};
        uint32_t thread = 0;
        for (int reads = 0; reads < 3; reads++) {
            change_marks_note(&marks, &thread, &usual);
            assert_int_equal(change_marks_memory_is_due(&marks), reads == 0);
            assert_int_equal(change_marks_title_is_due(&marks), reads < 2);
            change_marks_note_title_read(&marks);
            marks.memory_is_current = true;
        }
        change_marks_note(&marks, &thread, &others[i]);
        assert_int_equal(change_marks_memory_is_due(&marks), i < 3);
        assert_int_equal(change_marks_title_is_due(&marks), i >= 3);
    }
}

RUN_TESTS(cmocka_unit_test(packing_keeps_every_field_and_leaves_a_shared_snapshot_alone),
          cmocka_unit_test(ten_minutes_of_2500_processes_fit_and_rewinding_has_every_row),
          cmocka_unit_test(cached_figures_follow_their_target_their_metric_and_the_history),
          cmocka_unit_test(the_last_row_of_an_idle_task_is_found_now_and_in_the_past),
          cmocka_unit_test(totals_keep_the_earlier_work_of_a_process_that_gets_a_thread_or_a_name),
          cmocka_unit_test(proc_is_read_again_unless_every_mark_is_there_and_unchanged))
