/* The way by IPC and misses, which needs caches and a PMU that the other tests cannot count on. */
#include "analysis/suspects.h"
#include "unit.h"

enum { VICTIM = 1, ANTAGONIST = 2, SHADOW = 3, BYSTANDERS = 10, SECONDS = 120, ROUNDS = 40 };

struct story {
    bool harms;     /* the victim's IPC falls in the episodes */
    bool visible;   /* and an antagonist misses the cache in them */
    bool respawns;  /* as a new process every second */
    bool uncounted; /* it has no counters */
    bool two;       /* the last episode is another's doing */
};

static uint64_t noisy(uint64_t *seed, uint64_t value)
{
    return value * (90 + random_below(seed, 21)) / 100;
}

static void add_process(struct snapshot *snapshot, pid_t pid, const char *name, uint64_t cpu,
                        struct count misses)
{
    fake_row(snapshot, pid, name, cpu, 1000, 1000)->counts[FAKE_MISSES] = misses;
}

static void add_culprits(struct snapshot *snapshot, const struct story *story, int second,
                         uint64_t *seed)
{
    struct count misses = {noisy(seed, 9000000), 0};
    if (story->uncounted)
        misses = (struct count){.quality = QUALITY_NOT_ATTACHED};
    if (story->two && second >= 100)
        add_process(snapshot, 99, "second", noisy(seed, 90), misses);
    else
        add_process(snapshot, story->respawns ? 100 + second : ANTAGONIST, "antagonist",
                    noisy(seed, 90), misses);
    add_process(snapshot, SHADOW, "shadow", 1, (struct count){500, 0});
}

/* Three episodes of 10 s, and three bystanders that turn on and off by chance. */
static void run_story(struct suspect_search *search, struct story story, uint64_t *seed)
{
    struct model model = new_model();
    bool busy[3] = {false, true, false};
    for (int second = 0; second < SECONDS; second++) {
        struct snapshot *snapshot = fake_snapshot();
        bool episode = second % 40 >= 20 && second % 40 < 30;
        snapshot->time = (second + 1) * SECOND;
        fake_row(snapshot, VICTIM, "victim", 100, noisy(seed, story.harms && episode ? 700 : 1500),
                 1000);
        if (story.visible && episode)
            add_culprits(snapshot, &story, second, seed);
        for (pid_t i = 0; i < 3; i++) {
            busy[i] ^= random_below(seed, 8) == 0;
            add_process(snapshot, BYSTANDERS + i, (const char *[]){"a", "b", "c"}[i], 100,
                        (struct count){noisy(seed, busy[i] ? 20000000 : 100000), 0});
        }
        fake_publish(&model, snapshot);
    }
    struct target victim = {
        .entity = snapshot_find(ring_at(&model.ring, 0), VICTIM, false, NULL)->entity};
    suspect_search_run(search, &victim, &model);
    model_free(&model);
}

static struct suspect only_suspect(struct story story, const char *name)
{
    static struct suspect_search search;
    struct suspect suspect = {0};
    for (uint64_t round = 0, seed = 11; round < ROUNDS; round++) {
        run_story(&search, story, &seed);
        assert_int_equal(search.slowdown.kind, SLOWDOWN_IPC);
        assert_int_equal(search.slowdown.points[search.slowdown.onset].age, SECONDS - 1 - 100);
        assert_float_equal(search.slowdown.judged.usual.number, 1.5, 0.05);
        assert_float_equal(search.slowdown.judged.during.number, 0.7, 0.05);
        assert_int_equal(search.length, 1);
        suspect = search.suspects[0];
        assert_int_equal(search.cause.kind, story.uncounted ? CAUSE_NEIGHBOUR : CAUSE_CACHE);
        assert_false(search.cause.measured);
        assert_string_equal(suspect.target.entity->name, name);
    }
    suspect_search_clear(&search);
    return suspect;
}

TEST(the_process_whose_misses_rose_is_named_and_its_tiny_shadow_is_not)
{
    struct suspect suspect = only_suspect((struct story){true, .visible = true}, "antagonist");
    assert_int_equal(suspect.kind, ACTIVITY_MISSES);
    assert_int_equal(suspect.target.grouping, GROUP_PROCESS);
    assert_float_equal(suspect.activity.during.number, 9e6, 3e5);
}

TEST(where_its_misses_are_unknown_its_cpu_stands_in)
{
    struct story story = {true, true, .uncounted = true};
    assert_int_equal(only_suspect(story, "antagonist").kind, ACTIVITY_CPU);
}

TEST(many_short_processes_are_named_as_their_program)
{
    struct suspect suspect =
        only_suspect((struct story){true, true, .respawns = true}, "antagonist");
    assert_int_equal(suspect.target.grouping, GROUP_PROGRAM);
}

TEST(the_latest_episode_gets_its_own_suspect)
{
    only_suspect((struct story){true, true, .two = true}, "second");
}

TEST(nobody_is_named_without_a_fall_or_without_a_match)
{
    static struct suspect_search search;
    for (uint64_t round = 0, seed = 12; round < ROUNDS; round++) {
        run_story(&search, (struct story){.visible = true}, &seed);
        assert_true(search.ipc_steady && !search.slowdown.found && search.length == 0);
        run_story(&search, (struct story){.harms = true}, &seed);
        assert_true(search.slowdown.found && search.length == 0);
    }
}

TEST(a_steady_task_that_got_the_victims_share_is_no_suspect)
{
    static struct suspect_search search;
    for (uint64_t wanted_before = 50; wanted_before <= 100; wanted_before += 50) {
        struct model model = new_model();
        for (int second = 0; second < 20; second++) {
            struct snapshot *snapshot = fake_snapshot();
            uint64_t share = second < 10 ? 50 : 30;
            uint64_t other = second < 10 ? 50 : 100;
            fake_row(snapshot, VICTIM, "victim", share, 1, 1)->counts[FAKE_WAIT].value =
                (100 - share) * 10 * MILLISECOND;
            fake_row(snapshot, 2, "other", other, 1, 1)->counts[FAKE_WAIT].value =
                second < 10 ? (wanted_before - other) * 10 * MILLISECOND : 0;
            fake_publish(&model, snapshot);
        }
        struct target victim = {
            .entity = snapshot_find(ring_at(&model.ring, 0), VICTIM, false, NULL)->entity};
        suspect_search_run(&search, &victim, &model);
        assert_true(search.slowdown.found && search.slowdown.kind == SLOWDOWN_TIME);
        assert_int_equal(search.length, wanted_before < 100);
        suspect_search_clear(&search);
        model_free(&model);
    }
}

RUN_TESTS(cmocka_unit_test(a_steady_task_that_got_the_victims_share_is_no_suspect),
          cmocka_unit_test(the_process_whose_misses_rose_is_named_and_its_tiny_shadow_is_not),
          cmocka_unit_test(where_its_misses_are_unknown_its_cpu_stands_in),
          cmocka_unit_test(many_short_processes_are_named_as_their_program),
          cmocka_unit_test(the_latest_episode_gets_its_own_suspect),
          cmocka_unit_test(nobody_is_named_without_a_fall_or_without_a_match))
