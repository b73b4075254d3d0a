/* Profiles in recordings: they come back as they were, and damage costs only the profile. */
#include <inttypes.h>
#include <stdlib.h>

#include "recording.h"
#include "sampled.h"
#include "store/section.h"
#include "store/snapshot_format.h"
#include "store/snapshot_parser.h"
#include "store/snapshot_serializer.h"

static struct snapshot *random_snapshot(uint64_t *seed)
{
    struct snapshot *snapshot = fake_snapshot();
    struct profile_builder builder = sampling_of("cycles");
    struct row *row = fake_row(snapshot, 7, "app", 50, 1, 1);
    struct entity *tasks[2] = {row->entity};
    entity_update_thread(&tasks[1], tasks[0], 8, 8, 0, "no row");
    /* The sections come after the high CPUs. */
    packed_cpus_put_word(&row->cpus, CPU_MASK_LOW_WORDS, random_below(seed, 2));
    for (uint64_t left = random_below(seed, 200); left > 0; left--) {
        char name[32];
        struct profile_sample sample = {profile_builder_task(&builder, tasks[left % 2]),
                                        .stack = NO_FRAME};
        for (uint64_t depth = left == 9 ? STACK_DEPTH_MAX : 1 + random_below(seed, 8); depth > 0;
             depth--) {
            text_format(name, sizeof name, "%.*s", (int)random_below(seed, 4),
                        depth % 2 ? "abc" : "ab\xff");
            struct entity *function =
                entity_new_function(name, random_below(seed, 2) ? "libc.so" : "");
            sample.stack = profile_builder_frame(&builder, sample.stack, function);
            entity_release(function);
        }
        text_format(name, sizeof name, "/src/%d.c", (int)random_below(seed, 12));
        sample.line = (uint32_t)random_below(seed, 3) * 1000;
        sample.source = sample.line ? profile_builder_source(&builder, name) : 0;
        sample.count = 1 + random_below(seed, 5);
        sample.weight = random_below(seed, UINT64_C(1) << random_below(seed, 50));
        profile_builder_add(&builder, sample);
    }
    entity_release(tasks[1]);
    snapshot->profile = profile_builder_finish(&builder);
    return snapshot;
}

/* A number that depends on all of each sample, but not on the order of any table. */
static uint64_t fingerprint(const struct profile *profile)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        struct buffer text = {0};
        buffer_format(&text, "%d %s %s:%u %" PRIu64 " %" PRIu64, profile_task(profile, sample)->tid,
                      profile_task(profile, sample)->name,
                      sample->line ? (char *)profile->sources.items[sample->source] : "",
                      sample->line, sample->count, sample->weight);
        for (uint32_t at = sample->stack; at != NO_FRAME; at = profile->frames[at].caller)
            buffer_format(&text, ";%s@%s", profile_function(profile, at)->name,
                          profile_function(profile, at)->object);
        sum += text_hash(text.data);
        buffer_free(&text);
    }
    return sum;
}

static struct snapshot *next_of(struct reader *reader)
{
    struct snapshot *snapshot;
    assert_int_equal(reader_next(reader, &snapshot, &(struct error){0}), READ_DONE);
    return snapshot;
}

TEST(random_profiles_come_back_as_they_were)
{
    struct recording recording = {0};
    uint64_t fingerprints[40];
    uint64_t seed = 1;
    recording_begin(&recording, fake_run(), false);
    for (size_t i = 0; i < COUNT_OF(fingerprints); i++) {
        struct snapshot *snapshot = random_snapshot(&seed);
        fingerprints[i] = fingerprint(snapshot->profile);
        recording_add(&recording, snapshot);
    }
    struct reader *reader = recording_read(&recording);
    for (size_t i = 0; i < COUNT_OF(fingerprints); i++) {
        struct snapshot *snapshot = next_of(reader);
        assert_int_equal(snapshot->profile->info.flags, 0);
        assert_int_equal(fingerprint(snapshot->profile), fingerprints[i]);
        snapshot_release(snapshot);
    }
    reader_close(reader);
    recording_free(&recording);
}

TEST(the_info_comes_back_and_functions_and_tasks_are_shared)
{
    const struct profile_info info = {
        "task_clock", true, 999, {7, GROUP_PROCESS, true}, PROFILE_SKID | PROFILE_LATE, 123, 4, 5,
        "Mind this."};
    struct recording recording = {0};
    recording_begin(&recording, fake_run(), false);
    for (int i = 0; i < 2; i++) {
        struct snapshot *snapshot = sampled_snapshot("", "main", 1);
        snapshot->profile->info = info;
        recording_add(&recording, snapshot);
    }
    struct reader *reader = recording_read(&recording);
    struct snapshot *first = next_of(reader);
    struct snapshot *second = next_of(reader);
    const struct profile_info *read = &second->profile->info;
    assert_string_equal(read->event, info.event);
    assert_string_equal(read->notice, info.notice);
    assert_true(read->in_nanoseconds && profile_target_equal(&read->target, &info.target));
    assert_true(read->frequency == 999 && read->flags == info.flags && read->duration == 123);
    assert_true(read->lost_samples == 4 && read->lost_weight == 5);
    assert_ptr_equal(profile_function(first->profile, 0), profile_function(second->profile, 0));
    assert_ptr_equal(second->profile->tasks.items[0], rows_at(&second->processes, 0)->entity);
    snapshot_release(first);
    snapshot_release(second);
    reader_close(reader);
    recording_free(&recording);
}

TEST(a_profile_beyond_a_limit_is_recorded_as_failed)
{
    static char name[STORED_TEXT_MAX + 2];
    struct recording recording = {0};
    recording_begin(&recording, fake_run(), false);
    for (size_t length = STORED_TEXT_MAX; length <= STORED_TEXT_MAX + 1; length++) {
        struct snapshot *snapshot = sampled_snapshot("cycles", "main", 1);
        entity_release(snapshot->profile->functions.items[0]);
        snapshot->profile->functions.items[0] = entity_new_function(memset(name, 'x', length), "");
        recording_add(&recording, snapshot);
    }
    struct reader *reader = recording_read(&recording);
    for (int beyond = 0; beyond < 2; beyond++) {
        struct snapshot *snapshot = next_of(reader);
        assert_int_equal(snapshot->processes.length, 1);
        assert_int_equal(snapshot->profile->count, !beyond);
        assert_contains(snapshot->profile->info.notice, beyond ? "exceeded a limit" : "");
        snapshot_release(snapshot);
    }
    reader_close(reader);
    recording_free(&recording);
}

/* The fields of a stored profile whose samples are all alike, and whose functions are all "f". */
struct stored {
    uint64_t functions, shared, samples, removed, added, function, task, count, period, line,
        source;
};

static void write_profile(struct buffer *out, struct stored stored)
{
    struct buffer columns[PROFILE_COLUMNS] = {0};
    buffer_add_bytes(out, "cycles\0\0process\0\0\0\0\0\0\0\0", 24);
    varint_write(out, stored.samples);
    varint_write(out, stored.period);
    varint_write(&columns[COLUMN_OF_NAME_NUMBERS], stored.functions);
    for (uint64_t i = 0; i <= stored.functions; i++) {
        varint_write(&columns[COLUMN_OF_NAME_NUMBERS], stored.shared);
        varint_write_text(&columns[COLUMN_OF_NAME_TEXTS], "f");
    }
    buffer_add_bytes(&columns[COLUMN_OF_NAME_NUMBERS], "\0", 2);
    for (uint64_t i = 0; i < stored.samples; i++) {
        varint_write(&columns[COLUMN_OF_DEPTHS], i ? stored.removed : 0);
        varint_write(&columns[COLUMN_OF_DEPTHS], stored.added);
        for (uint64_t frame = 0; frame < stored.added; frame++)
            varint_write(&columns[COLUMN_OF_STACKS], i * stored.function);
        varint_write(&columns[COLUMN_OF_TASKS], stored.task);
        varint_write(&columns[COLUMN_OF_COUNTS], stored.count);
        varint_write(&columns[COLUMN_OF_WEIGHTS], 0);
        varint_write(&columns[COLUMN_OF_LINES], stored.line);
        if (stored.line)
            varint_write(&columns[COLUMN_OF_LINES], stored.source);
    }
    for (size_t i = 0; i < PROFILE_COLUMNS; i++)
        section_write_bytes(out, &columns[i]);
}

/* Parses a snapshot that has this profile, between two sections of a later version. */
static struct profile *parse_stored(struct stored stored)
{
    struct snapshot *snapshot = fake_snapshot();
    struct buffer bytes = {0};
    struct buffer section = {0};
    fake_row(snapshot, 7, "app", 50, 1, 1);
    snapshot->duration = 1;
    assert_true(snapshot_serialize(&bytes, snapshot));
    snapshot_release(snapshot);
    bytes.data[12] = STORED_SNAPSHOT_SECTIONS;
    buffer_add(&bytes, "\x7f\2ab\1");
    write_profile(&section, stored);
    section_write_bytes(&bytes, &section);
    buffer_add_bytes(&bytes, "\2\0", 3);
    struct snapshot_parser parser = {FAKE_EVENTS, .events = FAKE_EVENTS};
    struct varint_reader in = varint_reader_of(&bytes);
    snapshot = snapshot_parser_read(&parser, &in, &(int64_t){1 << 20});
    assert_non_null(snapshot);
    assert_int_equal(snapshot->processes.length, 1);
    struct profile *profile = profile_retain(snapshot->profile);
    snapshot_release(snapshot);
    snapshot_parser_free(&parser);
    buffer_free(&bytes);
    return profile;
}

TEST(an_impossible_profile_costs_only_itself)
{
    static const struct stored usual = {2, 0, 2, 1, 1, 1, 1, 3, 5, .line = 0};
    struct profile *profile = parse_stored(usual);
    assert_folded(profile, "app;f 30\n");
    assert_true(profile->functions.length == 1 && profile->sample_count == 1);
    profile_release(profile);

#define FLAW(field, value, notice)                    \
    {                                                 \
        offsetof(struct stored, field), value, notice \
    }
    static const struct {
        size_t offset;
        uint64_t value;
        const char *notice;
    } flaws[] = {
        FLAW(shared, 1, "damaged"),
        FLAW(removed, 2, "damaged"),
        FLAW(added, 0, "damaged"),
        FLAW(added, STACK_DEPTH_MAX / 2 + 1, "damaged"),
        FLAW(function, 2, "damaged"),
        FLAW(task, 0, "damaged"),
        FLAW(task, 2, "damaged"),
        FLAW(count, UINT64_C(1) << 62, "damaged"),
        FLAW(period, UINT64_C(1) << 61, "damaged"),
        FLAW(line, 1, "damaged"),
        FLAW(functions, 100000, "needs more memory"),
    };
    for (size_t i = 0; i < COUNT_OF(flaws); i++) {
        struct stored stored = usual;
        memcpy((char *)&stored + flaws[i].offset, &flaws[i].value, sizeof flaws[i].value);
        profile = parse_stored(stored);
        assert_int_equal(profile->info.flags, PROFILE_FAILED);
        assert_int_equal(profile->sample_count, 0);
        assert_contains(profile->info.notice, flaws[i].notice);
        profile_release(profile);
    }
}

TEST(a_run_header_may_have_sections)
{
    static struct run_header header;
    struct buffer bytes = {0};
    header.run = *fake_run();
    run_header_write(&bytes, &header);
    bytes.data[5] = 32;
    buffer_add_bytes(&bytes, "\x09\3abc", 6);
    struct varint_reader in = varint_reader_of(&bytes);
    assert_true(run_header_read(&header, &in));
    assert_ptr_equal(in.at, in.end);
    bytes.length -= 2;
    in = varint_reader_of(&bytes);
    assert_false(run_header_read(&header, &in));
    buffer_free(&bytes);
}

RUN_TESTS(cmocka_unit_test(random_profiles_come_back_as_they_were),
          cmocka_unit_test(the_info_comes_back_and_functions_and_tasks_are_shared),
          cmocka_unit_test(a_profile_beyond_a_limit_is_recorded_as_failed),
          cmocka_unit_test(an_impossible_profile_costs_only_itself),
          cmocka_unit_test(a_run_header_may_have_sections))
