/* The causes of lost time, also those that no test can bring about, such as steal. */
#include "analysis/slowdown_list.h"
#include "unit.h"
#include "util/alloc.h"

enum { CLOCK, WAIT, THROTTLED, IO_WAIT, IRQ, EVENTS };
enum { SERVER = 10, WORKERS = 4, CLIENT = 20, COMPILER = 100 };

static const struct run run = {.per_cpu = true,
                               .event_count = EVENTS,
                               .events = {{.name = "task_clock"},
                                          {.name = "wait_time"},
                                          {.name = "throttled_time"},
                                          {.name = "io_wait_time"},
                                          {.name = "irq_time"}}};

/* What each worker of a server does in a second, in milliseconds. */
struct second {
    unsigned cpu;
    unsigned behind_workers;
    unsigned behind_client;
    unsigned behind_compiler;
    unsigned throttled;
    unsigned blocked;
    unsigned traced_irq; /* 0 if interrupts are not traced */

    /* Of its CPU, in percent. */
    unsigned irq;
    unsigned steal;

    bool hides_throttling;
    unsigned behind_unnamed;
};

/* Its wait is as high as in a slowdown, so only the share in which it runs tells the two apart. */
static const struct second calm = {
    .cpu = 300, .behind_workers = 500, .behind_client = 150, .blocked = 20};
static const struct second beside_compile = {
    .cpu = 150, .behind_workers = 250, .behind_client = 75, .behind_compiler = 475, .blocked = 20};
static const struct second under_quota = {
    .cpu = 50, .behind_workers = 80, .behind_client = 20, .throttled = 800, .blocked = 20};

static struct {
    struct model model;
    struct target server;
    struct suspect_search search;
    uint64_t seed;
    unsigned noise; /* in percent */
    int seconds;
} fixture;

static int start(void **state)
{
    (void)state;
    model_init(&fixture.model, &run, INT64_MAX, false);
    fixture.seed = 5;
    fixture.noise = 10;
    fixture.seconds = 0;
    return 0;
}

static int stop(void **state)
{
    (void)state;
    suspect_search_clear(&fixture.search);
    entity_release(fixture.server.entity);
    fixture.server.entity = NULL;
    model_free(&fixture.model);
    return 0;
}

static uint64_t about(unsigned milliseconds)
{
    uint64_t percent = 100 - fixture.noise + random_below(&fixture.seed, 2 * fixture.noise + 1);
    return milliseconds * percent * (MILLISECOND / 100);
}

static struct row *add_process(struct snapshot *snapshot, pid_t pid, const char *name, uint64_t cpu)
{
    struct entity *process = entity_new_process(&(struct entity){
        .id = (uint64_t)pid, .pid = pid, .name = name, .cmdline = "", .user = "", .cgroup = ""});
    struct row *row = rows_add(&snapshot->processes, process);
    entity_release(process);
    row->counts[CLOCK].value = cpu;
    packed_cpus_set(&row->cpus, 0);
    return row;
}

static void add_wait(struct snapshot *snapshot, struct row *row, struct entity *runner,
                     uint64_t time)
{
    row->counts[WAIT].value += time;
    if (time)
        contention_add(&snapshot->contention, row->entity, runner, time);
}

static void add_second(const struct second *second)
{
    struct snapshot *snapshot = snapshot_new(EVENTS);
    snapshot->duration = SECOND;
    snapshot->time = ++fixture.seconds * SECOND;
    snapshot->contention.measured = true;
    struct entity *client = add_process(snapshot, CLIENT, "client", about(300))->entity;
    struct entity *compiler =
        add_process(snapshot, COMPILER + fixture.seconds, "cc1", about(2 * second->behind_compiler))
            ->entity;
    for (pid_t pid = SERVER; pid < SERVER + WORKERS; pid++) {
        struct row *row = add_process(snapshot, pid, "server", about(second->cpu));
        row->counts[WAIT].value = row->counts[THROTTLED].value = about(second->throttled);
        row->counts[WAIT].value += about(second->behind_unnamed);
        row->counts[THROTTLED].quality = second->hides_throttling ? QUALITY_NOT_ATTACHED : 0;
        row->counts[IO_WAIT].value = about(second->blocked);
        row->counts[IRQ] = (struct count){about(second->traced_irq),
                                          second->traced_irq ? 0 : QUALITY_NOT_ATTACHED};
        add_wait(snapshot, row, row->entity, about(second->behind_workers));
        add_wait(snapshot, row, client, about(second->behind_client));
        add_wait(snapshot, row, compiler, about(second->behind_compiler));
        if (!fixture.server.entity)
            fixture.server = (struct target){grouping_new_entity(GROUP_PROGRAM, row->entity),
                                             GROUP_PROGRAM, false};
    }
    if (second->traced_irq) {
        struct entity *cpu = entity_new_cpu(0);
        rows_add(&snapshot->interrupts, cpu);
        entity_release(cpu);
    }
    /* The second CPU is always troubled, but the server does not run there. */
    snapshot->machine = (struct machine_load){2, xcalloc(2, sizeof(struct cpu_ticks))};
    snapshot->machine.cpus[0].ticks[CPU_USER] = 100 - second->irq - second->steal;
    snapshot->machine.cpus[0].ticks[CPU_IRQ] = second->irq;
    snapshot->machine.cpus[0].ticks[CPU_STEAL] = second->steal;
    snapshot->machine.cpus[1] = (struct cpu_ticks){1, {[CPU_IRQ] = 50, [CPU_STEAL] = 50}};
    fake_publish(&fixture.model, snapshot);
}

static void add_seconds(int count, struct second second)
{
    while (count-- > 0)
        add_second(&second);
}

static const struct suspect_search *search(void)
{
    suspect_search_run(&fixture.search, &fixture.server, &fixture.model);
    return &fixture.search;
}

static void assert_cause(enum cause_kind kind, bool measured, size_t onset_age)
{
    const struct suspect_search *found = search();
    assert_true(found->slowdown.found);
    assert_string_equal(cause_name(found->cause.kind), cause_name(kind));
    assert_int_equal(found->cause.measured, measured);
    assert_int_equal(found->slowdown.points[found->slowdown.onset].age, onset_age);
    assert_int_equal(found->length, kind == CAUSE_NEIGHBOUR);
}

TEST(a_compile_is_named_and_the_client_that_was_always_there_is_not)
{
    add_seconds(20, calm);
    add_seconds(10, beside_compile);
    assert_cause(CAUSE_NEIGHBOUR, true, 9);
    const struct suspect *suspect = &fixture.search.suspects[0];
    assert_string_equal(suspect->target.entity->name, "cc1");
    assert_int_equal(suspect->target.grouping, GROUP_PROGRAM);
    assert_float_equal(suspect->took.usual.number, 0, 0);
    assert_float_equal(suspect->took.during.number, 100.0 * 475 / 720, 1.5);
    assert_float_equal(suspect->activity.during.number, 95, 5);
    assert_true(suspect->correlation > 0.9);
    assert_float_equal(fixture.search.slowdown.judged.usual.number, 100.0 * 300 / 470, 1);
    assert_float_equal(fixture.search.slowdown.judged.during.number, 100.0 * 150 / 720, 1);
}

TEST(each_loss_is_told_from_the_others)
{
    const struct {
        struct second second;
        enum cause_kind kind;
        bool measured;
    } cases[] = {
        {under_quota, CAUSE_QUOTA, true},
        {{100, 170, 50, .blocked = 650}, CAUSE_IO, true},
        {{150, 250, 75, 475, .hides_throttling = true}, CAUSE_NEIGHBOUR, false},
        {{150, 20, 10, 50, .behind_unnamed = 720}, CAUSE_NEIGHBOUR, true},
        {{300, 500, 150, .blocked = 20, .irq = 60}, CAUSE_INTERRUPTS, false},
        {{300, 500, 150, .blocked = 20, .steal = 60}, CAUSE_STEAL, false},
        {{150, 100, 75, .behind_unnamed = 600}, CAUSE_UNKNOWN, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_seconds(20, calm);
        add_seconds(10, cases[i].second);
        assert_cause(cases[i].kind, cases[i].measured, 9);
        stop(NULL);
        start(NULL);
    }
}

TEST(a_neighbour_is_named_although_it_displaces_the_client_and_crowds_the_server)
{
    add_seconds(20, (struct second){400, 20, .behind_client = 80});
    add_seconds(10, (struct second){285, 100, .behind_client = 35, .behind_compiler = 80});
    assert_cause(CAUSE_NEIGHBOUR, true, 9);
    assert_string_equal(fixture.search.suspects[0].target.entity->name, "cc1");
}

TEST(traced_interrupts_are_a_measured_cause_but_the_start_of_tracing_is_none)
{
    struct second traced = calm;
    traced.traced_irq = 180;
    add_seconds(20, calm);
    add_seconds(10, traced);
    assert_false(search()->slowdown.found);
    stop(NULL);
    start(NULL);
    add_seconds(20, (struct second){300, 500, 150, .blocked = 20, .traced_irq = 1});
    add_seconds(10, traced);
    assert_cause(CAUSE_INTERRUPTS, true, 9);
}

/* When its clients are slowed too, a server has fewer requests at once, and waits no longer for
 * each. */
TEST(a_neighbour_is_named_although_it_only_replaces_the_wait_for_the_servers_own_tasks)
{
    add_seconds(20, (struct second){330, 280, .behind_client = 140});
    add_seconds(10, (struct second){200, 60, .behind_client = 50, .behind_compiler = 150});
    assert_cause(CAUSE_NEIGHBOUR, true, 9);
}

TEST(less_cpu_use_is_a_slowdown_only_if_a_new_runner_took_its_place)
{
    add_seconds(20, (struct second){320, 200, .behind_client = 320});
    add_seconds(10, (struct second){200, 120, .behind_client = 200});
    assert_false(search()->slowdown.found);
    stop(NULL);
    start(NULL);
    add_seconds(20, (struct second){320, 200, .behind_client = 320});
    add_seconds(10, (struct second){200, 120, .behind_client = 110, .behind_compiler = 90});
    assert_cause(CAUSE_NEIGHBOUR, true, 9);
    assert_int_equal(fixture.search.slowdown.kind, SLOWDOWN_CPU);
    assert_float_equal(fixture.search.slowdown.judged.usual.number, 128, 3);
    assert_float_equal(fixture.search.slowdown.judged.during.number, 80, 3);
}

TEST(more_work_than_cpus_is_no_slowdown)
{
    add_seconds(20, (struct second){300, 100, .behind_client = 100});
    add_seconds(10, (struct second){300, 600, .behind_client = 100});
    assert_false(search()->slowdown.found);
}

TEST(a_target_that_has_always_been_stuck_in_io_has_that_cause)
{
    add_seconds(3, (struct second){.blocked = 900});
    assert_cause(CAUSE_IO, true, 2);
}

TEST(noise_is_no_slowdown_and_the_runners_are_still_listed)
{
    fixture.noise = 40;
    for (int round = 0; round < 60; round++) {
        add_seconds(10, calm);
        assert_false(search()->slowdown.found);
    }
    assert_string_equal(fixture.search.runners.runners[0].target.entity->name, "client");
    assert_float_equal(fixture.search.runners.runners[0].share.during.number, 100.0 * 150 / 470, 5);
}

TEST(a_deep_slowdown_does_not_hide_a_later_and_milder_one)
{
    add_seconds(20, calm);
    add_seconds(30, under_quota);
    add_seconds(20, calm);
    add_seconds(10, (struct second){220, 370, 110, 250, .blocked = 20});
    assert_cause(CAUSE_NEIGHBOUR, true, 9);

    static struct slowdown_list list;
    slowdown_list_search(&list, &fixture.server, NULL, &fixture.model);
    slowdown_list_sort(&list);
    assert_int_equal(list.length, 2);
    assert_int_equal(list.items[0].cause.kind, CAUSE_QUOTA);
    assert_int_equal(list.items[0].start, 20 * SECOND);
    assert_int_equal(list.items[0].end, 50 * SECOND);
    slowdown_list_free(&list);
}

TEST(a_longer_and_milder_slowdown_just_before_a_deep_one_does_not_replace_it)
{
    static struct slowdown_list list;
    fixture.noise = 1;
    add_seconds(40, calm);
    add_seconds(12, (struct second){270, 450, 135, 100, .blocked = 20});
    add_seconds(10, under_quota);
    ring_at(&fixture.model.ring, 9)->duration += MICROSECOND;
    slowdown_list_search(&list, &fixture.server, NULL, &fixture.model);
    slowdown_list_sort(&list);
    assert_int_equal(list.length, 2);
    assert_int_equal(list.items[1].cause.kind, CAUSE_QUOTA);
    slowdown_list_free(&list);
}

TEST(a_slowdown_that_outlasts_the_searched_history_keeps_its_whole_length)
{
    static struct slowdown_list list;
    for (int part = 0; part < 6; part++) {
        add_seconds(300, part >= 2 && part < 5 ? beside_compile : calm);
        while (fixture.model.ring.length > SLOWDOWN_INTERVALS_MAX)
            ring_drop_oldest(&fixture.model.ring);
        slowdown_list_search(&list, &fixture.server, NULL, &fixture.model);
        assert_int_equal(list.length > 0 && list.items[0].ongoing, part >= 2 && part < 5);
    }
    assert_int_equal(list.length, 1);
    assert_int_equal(list.items[0].start, 600 * SECOND);
    assert_int_equal(list.items[0].end, 1500 * SECOND);
    slowdown_list_free(&list);
}

TEST(a_quota_that_always_throttled_is_a_cause_without_a_usual_figure)
{
    add_seconds(3, under_quota);
    assert_cause(CAUSE_QUOTA, true, 2);
    assert_false(quality_known(fixture.search.slowdown.judged.usual.quality));
    assert_float_equal(fixture.search.cause.share.during.number, 100.0 * 800 / 890, 2);
}

TEST(bursts_under_a_quota_do_not_include_the_idle_time_between_them)
{
    add_seconds(3, under_quota);
    add_seconds(57, (struct second){0});
    add_seconds(3, under_quota);
    assert_cause(CAUSE_QUOTA, true, 2);
}

TEST(a_slowdown_does_not_include_the_time_between_two_runs)
{
    add_seconds(20, calm);
    add_seconds(10, beside_compile);
    fixture.seconds += 4 * 3600;
    add_seconds(8, beside_compile);
    assert_cause(CAUSE_NEIGHBOUR, true, 7);
}

#define CAUSE_TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)
RUN_TESTS(
    CAUSE_TEST(a_compile_is_named_and_the_client_that_was_always_there_is_not),
    CAUSE_TEST(each_loss_is_told_from_the_others),
    CAUSE_TEST(a_neighbour_is_named_although_it_displaces_the_client_and_crowds_the_server),
    CAUSE_TEST(traced_interrupts_are_a_measured_cause_but_the_start_of_tracing_is_none),
    CAUSE_TEST(a_neighbour_is_named_although_it_only_replaces_the_wait_for_the_servers_own_tasks),
    CAUSE_TEST(less_cpu_use_is_a_slowdown_only_if_a_new_runner_took_its_place),
    CAUSE_TEST(more_work_than_cpus_is_no_slowdown),
    CAUSE_TEST(a_target_that_has_always_been_stuck_in_io_has_that_cause),
    CAUSE_TEST(noise_is_no_slowdown_and_the_runners_are_still_listed),
    CAUSE_TEST(a_deep_slowdown_does_not_hide_a_later_and_milder_one),
    CAUSE_TEST(a_longer_and_milder_slowdown_just_before_a_deep_one_does_not_replace_it),
    CAUSE_TEST(a_slowdown_that_outlasts_the_searched_history_keeps_its_whole_length),
    CAUSE_TEST(bursts_under_a_quota_do_not_include_the_idle_time_between_them),
    CAUSE_TEST(a_slowdown_does_not_include_the_time_between_two_runs),
    CAUSE_TEST(a_quota_that_always_throttled_is_a_cause_without_a_usual_figure))
