/* Tests that recordings read back as they were written, also when they are cut or damaged. */
#include <stdlib.h>

#include "model/replay_window.h"
#include "recording.h"
#include "store/frame.h"
#include "store/snapshot_format.h"
#include "store/snapshot_parser.h"
#include "store/snapshot_serializer.h"
#include "store/time_range.h"

enum { SMALL = 6 };

static void fill_row(struct row *row, uint64_t *seed)
{
    for (size_t i = 0; i < FAKE_EVENTS; i++) {
        unsigned quality = random_below(seed, 3) ? 0 : 1U << random_below(seed, QUALITY_FLAGS);
        uint64_t value = random_below(seed, UINT64_MAX) >> random_below(seed, 64);
        row->counts[i] = (struct count){quality_known(quality) ? value : 0, quality};
    }
    row->memory.bytes[random_below(seed, MEMORY_FIELDS)] = random_below(seed, UINT64_C(1) << 40);
    packed_cpus_set(&row->cpus, (unsigned)random_below(seed, 400));
    row->exited = random_below(seed, 2);
    row->state = (uint8_t)random_below(seed, STATE_BLOCKED + 1);
    row->named = random_below(seed, 2);
    row->split = random_below(seed, 2);
    row->divided = random_below(seed, 2);
}

/* The same number gives the same snapshot, with something in each field. */
static struct snapshot *varied_snapshot(uint64_t number)
{
    uint64_t seed = 0x9e3779b97f4a7c15 * (number + 1);
    struct snapshot *snapshot = snapshot_new_with_idle(FAKE_EVENTS);
    struct entity *parent = NULL;
    for (pid_t pid = 1; pid <= 3; pid++) {
        struct entity *thread = NULL;
        struct entity *task =
            entity_new_process(&(struct entity){.id = (uint64_t)pid,
                                                .pid = pid,
                                                .tid = pid,
                                                .ppid = pid - 1,
                                                .uid = (uid_t)-pid,
                                                .start_time = EPOCH - pid,
                                                .name = number % 2 ? "a\xff" : "b",
                                                .cmdline = "b --secret",
                                                .user = "user",
                                                .cgroup = "/a.slice/b.service",
                                                .program = pid == 2 ? NULL : "a.py",
                                                .container = number % 3 ? NULL : "shop/web",
                                                .parent = parent,
                                                .outside = pid == 1});
        entity_release(parent);
        parent = task;
        struct rows *lists[] = {&snapshot->processes, &snapshot->departed,
                                &snapshot->idle->processes};
        fill_row(rows_add(lists[random_below(&seed, 3)], task), &seed);
        entity_update_thread(&thread, task, 100 + task->id, 100 + pid, EPOCH, "worker");
        fill_row(rows_add(&snapshot->threads, thread), &seed);
        entity_release(thread);
    }
    fill_row(rows_add(&snapshot->parts, parent), &seed);
    rows_at(&snapshot->parts, 0)->key = entity_part_key(parent);
    entity_release(parent);
    struct entity *cpu = entity_new_cpu(300);
    fill_row(rows_add(&snapshot->cpus, cpu), &seed);
    counts_add(rows_add(&snapshot->interrupts, cpu)->counts, rows_at(&snapshot->cpus, 0)->counts,
               FAKE_EVENTS);
    entity_release(cpu);
    struct cpu_ticks ticks[] = {{1, {number, 2, 3, 4, 5, CPU_TICKS_MAX}}, {.cpu = 300}};
    machine_load_add(&snapshot->machine, &(struct machine_load){COUNT_OF(ticks), ticks});
    memcpy(snapshot->total, rows_at(&snapshot->cpus, 0)->counts,
           FAKE_EVENTS * sizeof(struct count));
    snapshot->duration = SECOND;
    snapshot->gap = EPOCH;
    snapshot->lost = (struct losses){1, 0, number};
    snapshot->process_counts = (struct process_counts){3, .without_counters = 4};
    snapshot->cost = (struct own_cost){5, MEMORY_UNKNOWN};
    snapshot->focus = (struct focused_memory){2, 6, 7, MEMORY_UNKNOWN};
    snapshot_seal(snapshot);
    return snapshot;
}

static void assert_same_task(const struct entity *a, const struct entity *b)
{
    for (; a && b;
         b = b->process ? b->process : b->parent, a = a->process ? a->process : a->parent) {
        struct entity like = *b;
        like.id = a->id;
        like.parent = a->parent;
        assert_true(entity_matches(a, &like));
        assert_int_equal(a->outside, b->outside);
    }
    assert_true(!a && !b);
}

static void assert_same_rows(const struct rows *a, const struct rows *b)
{
    assert_int_equal(a->length, b->length);
    for (size_t i = 0; i < a->length; i++) {
        const struct row *one = rows_at(a, i);
        const struct row *other = rows_at(b, i);
        assert_same_task(one->entity, other->entity);
        assert_memory_equal(&one->memory, &other->memory, sizeof one->memory);
        for (size_t word = 0; word < CPU_MASK_WORDS; word++)
            assert_int_equal(packed_cpus_word(&one->cpus, word),
                             packed_cpus_word(&other->cpus, word));
        assert_int_equal(one->state, other->state);
        assert_true(one->exited == other->exited && one->named == other->named &&
                    one->split == other->split && one->divided == other->divided);
        for (size_t event = 0; event < FAKE_EVENTS; event++)
            assert_count(one->counts[event], other->counts[event].value,
                         other->counts[event].quality);
    }
}

/* Compares a snapshot with the one that was recorded. Returns the snapshot's number, from 0. */
static size_t check_and_release(struct snapshot *read)
{
    size_t number = (size_t)((read->time - EPOCH) / SECOND) - 1;
    struct snapshot *made = varied_snapshot(number);
    assert_same_rows(&read->processes, &made->processes);
    assert_same_rows(&read->threads, &made->threads);
    assert_same_rows(&read->parts, &made->parts);
    assert_same_rows(&read->departed, &made->departed);
    assert_same_rows(&read->cpus, &made->cpus);
    assert_same_rows(&read->interrupts, &made->interrupts);
    assert_int_equal(read->machine.length, made->machine.length);
    for (size_t i = 0; i < made->machine.length; i++) {
        const struct cpu_ticks *cpu = &made->machine.cpus[i];
        assert_int_equal(read->machine.cpus[i].cpu, cpu->cpu);
        assert_memory_equal(read->machine.cpus[i].ticks, cpu->ticks, sizeof cpu->ticks);
    }
    assert_same_rows(&read->idle->processes, &made->idle->processes);
    for (size_t event = 0; event < FAKE_EVENTS; event++)
        assert_count(read->total[event], made->total[event].value, made->total[event].quality);
    assert_true(read->duration == SECOND && read->gap == EPOCH && read->lost.tasks == number);
    assert_true(read->process_counts.without_counters == 4 && read->cost.rss == MEMORY_UNKNOWN);
    assert_true(read->focus.peak == 7 && read->focus.swap == MEMORY_UNKNOWN);
    snapshot_release(made);
    snapshot_release(read);
    return number;
}

/* `ends` gets the length of the recording after each snapshot. */
static struct recording varied_recording(size_t length, size_t *ends)
{
    struct recording recording = {0};
    recording_begin(&recording, fake_run(), false);
    for (size_t i = 0; i < length; i++) {
        recording_add(&recording, varied_snapshot(i));
        if (ends)
            ends[i] = recording.bytes.length;
    }
    return recording;
}

/* Returns a bit for each snapshot that could be read. */
static unsigned replay(const char *bytes, size_t length, bool stream, struct damage *damage)
{
    struct error error;
    struct snapshot *snapshot;
    struct reader *reader = reader_of_bytes(bytes, length, stream);
    unsigned found = 0;
    size_t next = 0;
    bool begun = reader_begin(reader, &error) == READ_DONE;
    while (begun && reader_next(reader, &snapshot, &error) == READ_DONE) {
        uint64_t lost = snapshot->lost.snapshots;
        size_t number = check_and_release(snapshot);
        assert_int_equal(lost, number - next);
        next = number + 1;
        found |= 1U << number;
    }
    *damage = reader_damage(reader);
    reader_close(reader);
    return found;
}

static bool is_between_frames(const struct buffer *bytes, size_t offset)
{
    return offset == bytes->length ||
           memcmp(bytes->data + offset, FRAME_MAGIC, FRAME_MAGIC_SIZE) == 0;
}

TEST(a_cut_recording_gives_its_whole_intervals_and_what_is_appended)
{
    size_t ends[SMALL];
    struct recording recording = varied_recording(SMALL, ends);
    struct recording later = {.time = EPOCH - MINUTE + SMALL * SECOND};
    recording_begin(&later, fake_run(), false);
    recording_add(&later, varied_snapshot(SMALL));
    for (size_t cut = 0; cut <= recording.bytes.length; cut++) {
        struct damage damage;
        struct error error;
        unsigned whole = 0;
        for (size_t i = 0; i < SMALL; i++)
            whole |= (unsigned)(ends[i] <= cut) << i;
        assert_int_equal(replay(recording.bytes.data, cut, cut % 2, &damage), whole);
        assert_int_equal(damage.bytes == 0, is_between_frames(&recording.bytes, cut));

        struct buffer joined = {0};
        struct snapshot *snapshot;
        unsigned found = 0;
        buffer_add_bytes(&joined, recording.bytes.data, cut);
        buffer_add_bytes(&joined, later.bytes.data, later.bytes.length);
        struct reader *reader = reader_of_bytes(joined.data, joined.length, cut % 2);
        while (reader_next(reader, &snapshot, &error) == READ_DONE)
            found |= 1U << check_and_release(snapshot);
        /* What is appended may happen to begin with the very byte that was cut off. */
        unsigned completed = (whole << 1 | 1) & ~whole;
        assert_int_equal(found & ~(completed & ((1U << SMALL) - 1)), whole | 1U << SMALL);
        reader_close(reader);
        buffer_free(&joined);
    }
    recording_free(&recording);
    recording_free(&later);
}

TEST(any_changed_byte_costs_at_most_its_own_interval_and_is_reported)
{
    size_t ends[SMALL];
    uint64_t seed = 1;
    struct recording recording = varied_recording(SMALL, ends);
    char *bytes = recording.bytes.data;
    size_t first = ends[0] - 1;
    while (!is_between_frames(&recording.bytes, first))
        first--;
    for (size_t at = 0; at < recording.bytes.length; at++) {
        struct damage damage;
        char was = bytes[at];
        unsigned intact = (1U << SMALL) - 1;
        for (size_t i = 0; i < SMALL; i++)
            intact &= ~((unsigned)(at >= (i ? ends[i - 1] : first) && at < ends[i]) << i);
        for (int stream = 0; stream < 2; stream++) {
            bytes[at] = (char)(was ^ (char)(stream ? 1 + random_below(&seed, 255) : 1));
            assert_int_equal(replay(bytes, recording.bytes.length, stream, &damage), intact);
            assert_true(damage.bytes > 0);
        }
        bytes[at] = was;
    }
    recording_free(&recording);
}

TEST(any_bytes_in_a_snapshot_are_read_or_refused)
{
    struct snapshot *snapshot = varied_snapshot(1);
    struct buffer stored = {0};
    struct snapshot_parser parser = {FAKE_EVENTS, FAKE_EVENTS, {0, 1, 2, 3, 4}, .id_base = 0};
    uint64_t seed = 2;
    size_t refused = 0;
    assert_true(snapshot_serialize(&stored, snapshot));
    for (int round = 0; round < 20000; round++) {
        size_t at = random_below(&seed, stored.length);
        char was = stored.data[at];
        stored.data[at] = (char)random_below(&seed, round % 2 ? 256 : 8);
        struct varint_reader in = {stored.data, stored.data + stored.length, false};
        struct snapshot *read = snapshot_parser_read(&parser, &in, &(int64_t){INT64_MAX});
        assert_int_equal(read == NULL, in.failed);
        refused += !read;
        snapshot_release(read);
        stored.data[at] = was;
    }
    assert_in_range(refused, 1000, 19000);
    snapshot_parser_free(&parser);
    buffer_free(&stored);
    snapshot_release(snapshot);
}

TEST(a_snapshot_past_a_limit_is_left_out_and_shows_as_missing)
{
    static char text[STORED_TEXT_MAX + 2];
    struct recording recording = {0};
    struct error error;
    struct snapshot *snapshot;
    memset(text, 'x', STORED_TEXT_MAX + 1);
    recording_begin(&recording, fake_run(), false);
    for (int i = 0; i < 3; i++) {
        struct entity *task = entity_new_process(&(struct entity){
            .id = 1, .name = "", .cmdline = text + (i > 0), .user = "", .cgroup = ""});
        snapshot = snapshot_new(FAKE_EVENTS);
        snapshot->duration = STORED_DURATION_MAX + (i == 1);
        rows_add(&snapshot->processes, task);
        entity_release(task);
        recording_add(&recording, snapshot);
    }
    struct reader *reader = recording_read(&recording);
    assert_int_equal(reader_next(reader, &snapshot, &error), READ_DONE);
    assert_int_equal(snapshot->lost.snapshots, 2);
    assert_int_equal(reader_damage(reader).bytes, 0);
    snapshot_release(snapshot);
    reader_close(reader);
    recording_free(&recording);
}

/* As by `w` in a replay, or `record --host`. Each reader adds a random base to the ids. */
TEST(what_was_read_can_be_recorded_again_and_again)
{
    struct snapshot *snapshot = varied_snapshot(0);
    for (int copy = 0; copy < 20; copy++) {
        struct error error;
        struct recording recording = {0};
        recording_begin(&recording, fake_run(), false);
        recording_add(&recording, snapshot);
        struct reader *reader = recording_read(&recording);
        assert_int_equal(reader_next(reader, &snapshot, &error), READ_DONE);
        reader_close(reader);
        recording_free(&recording);
    }
    assert_int_equal(check_and_release(snapshot), 0);
}

static int64_t shown_time(const struct replay_window *window, uint64_t number)
{
    const struct ring *ring = &window->model->ring;
    assert_int_equal(window->error.kind, ERROR_NONE);
    assert_in_range(number, ring_oldest(ring), ring->newest);
    assert_in_range(ring->length, 1, 2 * 20 + 3);
    return ring_at(ring, (size_t)(ring->newest - number))->time;
}

TEST(a_window_goes_anywhere_in_several_runs_and_stays_small)
{
    enum { RUN = 700, LENGTH = 2 * RUN };
    static struct run_header header;
    struct recording recording = varied_recording(RUN, NULL);
    recording.time -= MINUTE;
    recording_begin(&recording, fake_run(), false);
    for (size_t i = RUN; i < LENGTH; i++)
        recording_add(&recording, varied_snapshot(i));
    struct model model = {.run = &header.run};
    struct replay_window window = {recording_read(&recording), &model, &header,
                                   .reach = 20 * SECOND};
    uint64_t seed = 3;
    for (int round = 0; round < 60; round++) {
        int64_t at =
            round < 2 ? RUN + 30 - 60 * round : (int64_t)random_below(&seed, LENGTH + 100) - 50;
        uint64_t number = replay_window_go_to_time(&window, EPOCH + at * SECOND);
        for (int step = 0, way = round % 2 ? 1 : -1; step < 70; step++, at += way) {
            at = MAX(MIN(at, (int64_t)LENGTH), 1);
            assert_int_equal(shown_time(&window, number), EPOCH + at * SECOND);
            number = replay_window_go(&window, way > 0 ? number + 1 : number - 1);
        }
    }
    model_free(&model);
    reader_close(window.reader);
    recording_free(&recording);
}

/* The seconds at which the first and last intervals of a time range end, as "1-60". */
static const char *range_of(const struct recording *recording, const char *from, const char *to)
{
    static struct error error;
    struct time_spec specs[2] = {0};
    struct reader *reader = recording_read(recording);
    struct snapshot *snapshot;
    size_t first = 0;
    size_t last = 0;
    if ((!from || time_spec_parse(&specs[0], from, &error)) &&
        (!to || time_spec_parse(&specs[1], to, &error)) &&
        time_range_apply(reader, &specs[0], &specs[1], &error)) {
        while (reader_next(reader, &snapshot, &error) == READ_DONE) {
            assert_int_equal(snapshot->lost.snapshots, 0);
            last = check_and_release(snapshot) + 1;
            first = first ? first : last;
        }
        text_format(error.message, sizeof error.message, "%zu-%zu", first, last);
    }
    reader_close(reader);
    return error.message;
}

TEST(times_are_taken_as_people_type_them)
{
    struct recording recording = varied_recording(600, NULL);
    setenv("TZ", "EST5", 1);
    tzset();
    assert_string_equal(range_of(&recording, "+30s", "+1m"), "31-60");
    assert_string_equal(range_of(&recording, "-5m", NULL), "301-600");
    assert_string_equal(range_of(&recording, NULL, "-0,5m"), "1-570");
    assert_string_equal(range_of(&recording, "23:05", "23:06:07"), "300-367");
    assert_string_equal(range_of(&recording, "0:00", "23:59"), "1-600");
    assert_string_equal(range_of(&recording, "22:00", "0:30"), "1-600");
    assert_string_equal(range_of(&recording, "2026-12-24 23:09", NULL), "540-600");
    assert_string_equal(range_of(&recording, "2026-12-25T04:00:02.000Z", "04:00:03Z"), "2-3");
    assert_string_equal(range_of(&recording, "2026-12-25T09:31:00+05:30", "2026-12-24"), "60-600");
    assert_contains(range_of(&recording, "+1h", NULL),
                    "from 2026-12-24 23:00:00 to 2026-12-24 23:10:00");
    assert_contains(range_of(&recording, "+2m", "+1m"), "later than");
    const char *wrong[] = {"",         "5", "24:00",     "4:60", "2026-02-30 04:00",
                           "04:00 pm", "+", "1969-12-31"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_contains(range_of(&recording, wrong[i], NULL), "is not a time");
    recording_free(&recording);
}

RUN_TESTS(cmocka_unit_test(a_cut_recording_gives_its_whole_intervals_and_what_is_appended),
          cmocka_unit_test(any_changed_byte_costs_at_most_its_own_interval_and_is_reported),
          cmocka_unit_test(any_bytes_in_a_snapshot_are_read_or_refused),
          cmocka_unit_test(a_snapshot_past_a_limit_is_left_out_and_shows_as_missing),
          cmocka_unit_test(what_was_read_can_be_recorded_again_and_again),
          cmocka_unit_test(a_window_goes_anywhere_in_several_runs_and_stays_small),
          cmocka_unit_test(times_are_taken_as_people_type_them))
