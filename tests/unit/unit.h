/* What the unit tests share: cmocka, seeded random numbers, and made-up snapshots. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/text.h"
#include "view/column_registry.h"

#define assert_contains(text, part) assert_non_null(strstr(text, part))

#define assert_count(actual, expected_value, expected_quality) \
    do {                                                       \
        struct count count_ = (actual);                        \
        assert_int_equal(count_.value, expected_value);        \
        assert_int_equal(count_.quality, expected_quality);    \
    } while (0)

/* xorshift64: a number below `limit`. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed % limit;
}

enum { FAKE_CLOCK, FAKE_INSTRUCTIONS, FAKE_CYCLES, FAKE_MISSES, FAKE_WAIT, FAKE_EVENTS };

static inline const struct run *fake_run(void)
{
    static const struct run run = {.event_count = FAKE_EVENTS,
                                   .events = {{.name = "task_clock"},
                                              {.name = "instructions"},
                                              {.name = "cycles"},
                                              {.name = "cache_misses"},
                                              {.name = "wait_time"}}};
    return &run;
}

static inline struct snapshot *fake_snapshot(void)
{
    struct snapshot *snapshot = snapshot_new(FAKE_EVENTS);
    assert_non_null(snapshot);
    snapshot->duration = SECOND;
    return snapshot;
}

/* Adds a process whose id is its PID, to the rows and to the total. */
static inline struct row *fake_row(struct snapshot *snapshot, pid_t pid, const char *name,
                                   uint64_t cpu_percent, uint64_t instructions, uint64_t cycles)
{
    struct entity *task = entity_new_process(&(struct entity){.id = (uint64_t)pid,
                                                              .pid = pid,
                                                              .tid = pid,
                                                              .name = name,
                                                              .cmdline = "",
                                                              .user = "",
                                                              .cgroup = ""});
    assert_non_null(task);
    struct row *row = rows_add(&snapshot->processes, task);
    entity_release(task);
    assert_non_null(row);
    row->counts[FAKE_CLOCK].value = cpu_percent * 10 * MILLISECOND;
    row->counts[FAKE_INSTRUCTIONS].value = instructions;
    row->counts[FAKE_CYCLES].value = cycles;
    counts_add(snapshot->total, row->counts, FAKE_EVENTS);
    return row;
}

static inline void fake_publish(struct model *model, struct snapshot *snapshot)
{
    snapshot_seal(snapshot);
    model_add(model, snapshot);
}

/* The built-in definitions, on a machine that has no sysfs and where every event opens. */
static inline const struct column_registry *fake_registry(void)
{
    static struct config config;
    static struct resolver resolver = {.cores.devices = "/nonexistent"};
    static struct event_set events;
    static struct column_registry registry = {&config, &events};
    struct error error;
    assert_true(config.files > 0 || config_load(&config, "/dev/null", &error));
    registry_define_events(&resolver, &config);
    event_set_init(&events, &resolver);
    assert_true(event_set_parse(&events, "instructions,cycles,cache_misses,wait_time", &error));
    return &registry;
}

static inline struct column column_named(const char *name)
{
    struct column column;
    struct error error;
    assert_true(registry_find(fake_registry(), name, &column, &error));
    return column;
}

static inline struct model new_model(void)
{
    struct model model;
    model_init(&model, fake_run(), HISTORY_DEFAULT, true);
    return model;
}

/* A test, whose unused cmocka state need not be spelled out. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
