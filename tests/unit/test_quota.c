/* The collector of throttled time on made-up cgroup files, and the quotas of a snapshot. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "collect/collector.h"
#include "model/target_quota.h"
#include "recording.h"
#include "store/quota_section.h"
#include "system/cpu_cgroups.h"
#include "util/alloc.h"
#include "view/quota_format.h"

#define MS(number) ((uint64_t)(number)*MILLISECOND)

enum { CLOCK, WAIT, THROTTLED, EVENTS };

static struct {
    char root[PATH_MAX];
    bool v1;
    struct procfs *proc;
    struct scope scope;
    struct run run;
    struct collector *collector;
    struct snapshot *snapshot; /* of the last tick */
    struct snapshot *next;
} fake;

static void put(const char *folder, const char *file, const char *text)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", fake.root, folder);
    mkdir(path, 0700);
    text_append(path, sizeof path, "/%s", file);
    FILE *out = xnonnull(fopen(path, "we"));
    fputs(text, out);
    assert_int_equal(fclose(out), 0);
}

static void put_in_cgroup(const char *cgroup, const char *file, const char *text)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "the mount%s", cgroup);
    put(folder, file, text);
}

/* Writes a cgroup with a quota of `limit` ms in 100, or none for 0, and with these totals. */
static void put_cgroup(const char *path, int limit, int periods, int throttled_ms)
{
    char text[256];
    put_in_cgroup(path, "cgroup.procs", "");
    text_format(text, sizeof text, fake.v1 ? "%d\n" : "%d 100000\n", limit * 1000);
    const char *none = fake.v1 ? "-1\n" : "max 100000\n";
    put_in_cgroup(path, fake.v1 ? "cpu.cfs_quota_us" : "cpu.max", limit ? text : none);
    put_in_cgroup(path, "cpu.cfs_period_us", "100000\n");
    text_format(text, sizeof text, "%snr_periods %d\nnr_throttled %d\nthrottled_%s %d%s\n",
                fake.v1 ? "" : "usage_usec 5\n", periods, periods, fake.v1 ? "time" : "usec",
                throttled_ms, fake.v1 ? "000000" : "000");
    put_in_cgroup(path, "cpu.stat", text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(const char *folder)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", fake.root, folder);
    assert_int_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* `mounted` is the cgroup at the top of the mount. */
static void boot(bool v1, const char *mounted)
{
    const char *folder = getenv("TMPDIR");
    char self[16];
    char text[3 * PATH_MAX];
    memset(&fake, 0, sizeof fake);
    fake.v1 = v1;
    text_format(fake.root, sizeof fake.root, "%s/pmctop-quota-XXXXXX", folder ? folder : P_tmpdir);
    assert_non_null(mkdtemp(fake.root));
    text_format(self, sizeof self, "%d", getpid());
    put(self, "cgroup", v1 ? "3:cpuset:/\n2:cpuacct,cpu:/\n0::/\n" : "0::/\n");
    text_format(text, sizeof text, "%s/self", fake.root);
    assert_int_equal(symlink(self, text), 0);
    text_format(text, sizeof text,
                "1 0 0:1 / /nonexistent rw - cgroup cgroup rw,cpuset\n"
                "2 0 0:2 %s %s/the\\040mount rw shared:4 - %s\n",
                mounted, fake.root, v1 ? "cgroup cgroup rw,cpuacct,cpu" : "cgroup2 cgroup2 rw");
    put(self, "mountinfo", text);
    put_in_cgroup("", "cgroup.procs", "");
    if (v1 && strcmp(mounted, "/") == 0)
        put_in_cgroup("", "release_agent", "");
}

static void begin_interval(void)
{
    fake.next = snapshot_new_with_idle(EVENTS);
    fake.next->duration = SECOND;
    fake.next->time = EPOCH;
}

static void start(void)
{
    static struct event_set events = {.length = EVENTS};
    events.events[WAIT].usage = USAGE_WAIT_TIME;
    events.events[THROTTLED].usage = USAGE_THROTTLED_TIME;
    struct error error;
    fake.run.event_count = EVENTS;
    fake.proc = xnonnull(procfs_open(fake.root, &error));
    struct collector_setup setup = {.proc = fake.proc, .events = &events, .scope = &fake.scope};
    fake.collector = xnonnull(quota_collector.open(&setup, &fake.run, &error));
    begin_interval();
}

/* On version 1, the cgroup that the process shows is that of another hierarchy. */
static struct row *add_process(pid_t pid, const char *cgroup, int cpu_ms, int wait_ms)
{
    struct entity *process = entity_new_process(&(struct entity){
        .id = (uint64_t)pid,
        .pid = pid,
        .tid = pid,
        .name = "job",
        .cmdline = "",
        .user = "",
        .cgroup = fake.v1 ? "/unit" : cgroup,
        .cpu_cgroup = fake.v1 ? cgroup : "",
    });
    struct row *row = rows_add(&fake.next->processes, process);
    entity_release(process);
    row->counts[CLOCK].value = MS(cpu_ms);
    row->counts[WAIT].value = MS(wait_ms);
    counts_add(fake.next->total, row->counts, EVENTS);
    return row;
}

static void tick_with_focus(pid_t focus)
{
    struct error error;
    struct sampling_detail detail = {.focus = focus};
    assert_true(quota_collector.collect(fake.collector, &detail, SECOND, fake.next, &error));
    snapshot_seal(fake.next);
    snapshot_release(fake.snapshot);
    fake.snapshot = fake.next;
    begin_interval();
}

static void tick(void)
{
    tick_with_focus(0);
}

static struct count throttled(pid_t pid)
{
    return snapshot_find(fake.snapshot, (uint64_t)pid, false, NULL)->counts[THROTTLED];
}

#define assert_about(count, ms, expected_quality)                                   \
    do {                                                                            \
        assert_in_range((count).value, MS(ms) - MILLISECOND, MS(ms) + MILLISECOND); \
        assert_int_equal((count).quality, expected_quality);                        \
    } while (0)

static const char *quota_text(const struct snapshot *snapshot, pid_t pid)
{
    static char text[256];
    struct entity process = {.kind = ENTITY_PROCESS, .id = (uint64_t)pid, .pid = pid};
    struct target target = {.entity = pid ? &process : NULL, .grouping = GROUP_PROCESS};
    const struct quota *quota = target_quota(&target, snapshot);
    if (quota)
        format_quota(text, sizeof text, quota);
    return quota ? text : "none";
}

static void shut_down(void)
{
    quota_collector.close(fake.collector);
    procfs_close(fake.proc);
    snapshot_release(fake.snapshot);
    snapshot_release(fake.next);
    remove_folder("");
}

TEST(one_thread_has_the_time_of_an_ancestor_since_the_start_on_both_versions)
{
    for (int v1 = 0; v1 < 2; v1++) {
        boot(v1, "/");
        put_cgroup("/shop", 20, 500, 40000);
        put_cgroup("/shop/web", 0, 0, 0);
        start();
        put_cgroup("/shop", 20, 510, 40600);
        add_process(1, "/shop/web", 200, 800);
        add_process(2, "/", 800, 200);
        tick();
        assert_count(throttled(1), MS(600), 0);
        assert_count(throttled(2), 0, 0);
        assert_count(fake.snapshot->total[THROTTLED], MS(600), 0);
        assert_string_equal(quota_text(fake.snapshot, 1),
                            "20% of a CPU (20 ms every 100 ms), set on /shop");
        assert_string_equal(quota_text(fake.snapshot, 2), "none");
        shut_down();
    }
}

TEST(the_sum_over_cpus_is_divided_by_their_number)
{
    static const struct {
        int limit, kernel_ms, waits[4], expected[4];
    } cases[] = {
        {20, 800, {950, 950, 950, 950}, {800, 800, 800, 800}},   /* on one CPU */
        {100, 1000, {750, 750, 750, 750}, {500, 500, 500, 500}}, /* on two */
        {80, 400, {600, 600}, {200, 200}},                       /* each beside a neighbour */
        {20, 1100, {800, 300}, {800, 300}},                      /* the second mostly sleeps */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        boot(false, "/");
        start();
        put_cgroup("/new", cases[i].limit, 10, cases[i].kernel_ms);
        for (pid_t pid = 1; pid <= 4 && cases[i].waits[pid - 1]; pid++)
            add_process(pid, "/new", 50, cases[i].waits[pid - 1]);
        tick();
        for (pid_t pid = 1; pid <= 4 && cases[i].waits[pid - 1]; pid++)
            assert_about(throttled(pid), cases[i].expected[pid - 1], QUALITY_SCALED);
        shut_down();
    }
}

TEST(a_short_process_has_only_the_periods_that_it_lived_in)
{
    boot(false, "/");
    start();
    put_cgroup("/make", 75, 10, 250);
    add_process(1, "/make", 30, 170)->exited = true;
    add_process(2, "/make", 300, 700);
    tick();
    assert_about(throttled(1), 50, QUALITY_SCALED);
    assert_about(throttled(2), 250, QUALITY_SCALED);
    shut_down();
}

TEST(nested_quotas_overlap_and_the_one_that_throttled_most_is_named)
{
    boot(false, "/");
    start();
    put_cgroup("/pod", 50, 10, 500);
    put_cgroup("/pod/app", 30, 4, 200);
    add_process(1, "/pod/app", 200, 800);
    tick();
    assert_about(throttled(1), 600, QUALITY_SCALED);
    assert_contains(quota_text(fake.snapshot, 1), "50% of a CPU");
    add_process(1, "/pod/app", 200, 100);
    tick();
    assert_count(throttled(1), 0, 0);
    assert_contains(quota_text(fake.snapshot, 0), "30% of a CPU");
    shut_down();
}

TEST(time_that_the_kernel_counts_before_the_wait_ends_is_kept_for_the_next_interval)
{
    boot(true, "/");
    start();
    put_cgroup("/shop", 20, 10, 800);
    add_process(1, "/shop", 200, 720);
    tick();
    assert_count(throttled(1), MS(720), 0);
    put_cgroup("/shop", 20, 20, 1600);
    add_process(1, "/shop", 200, 880);
    tick();
    assert_about(throttled(1), 880, 0);
    shut_down();
}

TEST(a_cgroup_can_lose_its_quota_be_removed_and_come_back)
{
    boot(false, "/");
    put_cgroup("/shop", 20, 100, 8000);
    start();
    add_process(1, "/shop", 100, 100);
    tick();
    put_cgroup("/shop", 0, 105, 8400);
    add_process(1, "/shop", 600, 400);
    tick();
    assert_count(throttled(1), MS(400), 0);
    put_cgroup("/shop", 20, 2, 160);
    add_process(1, "/shop", 100, 200);
    tick();
    assert_count(throttled(1), MS(160), 0);
    remove_folder("the mount/shop");
    add_process(1, "/shop", 100, 200);
    add_process(2, "/never-seen", 100, 200);
    add_process(3, "", 100, 200);
    add_process(4, "", 100, 0);
    tick();
    for (pid_t pid = 1; pid <= 3; pid++)
        assert_count(throttled(pid), 0, QUALITY_NOT_ATTACHED);
    assert_count(throttled(4), 0, 0);
    shut_down();
}

TEST(a_cgroup_that_hardly_waits_is_not_read_but_that_of_the_open_process_is)
{
    boot(false, "/");
    put_cgroup("/shop", 150, 0, 0);
    put("1", "cgroup", "0::/shop\n");
    start();
    add_process(1, "/shop", 100, 1);
    tick();
    put_cgroup("/shop", 50, 0, 0);
    add_process(1, "/shop", 100, 9);
    tick();
    assert_count(throttled(1), 0, QUALITY_SCALED);
    assert_contains(quota_text(fake.snapshot, 1), "1.5 CPUs (150 ms every 100 ms)");
    tick_with_focus(1);
    assert_contains(quota_text(fake.snapshot, 1), "50% of a CPU");
    shut_down();
}

TEST(a_partial_scope_spreads_what_was_throttled_while_its_processes_were_idle)
{
    boot(false, "/");
    fake.scope.pid_count = 1;
    start();
    for (int i = 0; i < 9; i++)
        tick();
    put_cgroup("/shop", 90, 100, 1000);
    add_process(1, "/shop", 100, 900);
    tick();
    assert_about(throttled(1), 100, QUALITY_SCALED);
    shut_down();
}

TEST(a_mount_that_hides_ancestors_gives_a_lower_bound_or_nothing)
{
    boot(true, "/docker/a");
    put_cgroup("", 20, 0, 0);
    start();
    add_process(1, "/docker/a", 200, 800);
    tick();
    assert_count(throttled(1), 0, QUALITY_UNSUPPORTED);
    put_cgroup("", 20, 10, 800);
    add_process(1, "/docker/a", 200, 800);
    add_process(2, "/docker/ab", 200, 800);
    add_process(3, "/docker/a/../b", 200, 800);
    tick();
    assert_count(throttled(1), MS(800), QUALITY_PARTIAL);
    assert_count(throttled(2), 0, QUALITY_NOT_ATTACHED);
    assert_count(throttled(3), 0, QUALITY_NOT_ATTACHED);
    shut_down();
}

TEST(without_the_controller_it_is_0_and_without_the_mount_unknown)
{
    static const struct {
        const char *file, *text;
        unsigned quality;
    } cases[] = {
        {"comm", "", 0}, {"cgroup", "1:pids:/\n", 0}, {"mountinfo", "", QUALITY_UNSUPPORTED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        boot(false, "/");
        put_in_cgroup("/shop", "cgroup.procs", "");
        put("self", cases[i].file, cases[i].text);
        start();
        add_process(1, "/shop", 200, 800);
        tick();
        assert_count(throttled(1), 0, cases[i].quality);
        assert_count(fake.snapshot->total[THROTTLED], 0, cases[i].quality);
        shut_down();
    }
}

TEST(the_cgroups_that_are_remembered_are_bounded)
{
    boot(false, "/");
    put_cgroup("/shop", 20, 100, 8000);
    start();
    char path[PATH_MAX] = "";
    for (int depth = 0; depth <= CPU_CGROUP_DEPTH_MAX; depth++) {
        text_append(path, sizeof path, "/a");
        put_cgroup(path, 0, 0, 0);
    }
    add_process(1, path, 1, 100);
    for (pid_t pid = 2; pid < CPU_CGROUPS_MAX + 10; pid++) {
        text_format(path, sizeof path, "/job%d", pid);
        add_process(pid, path, 1, 0);
    }
    tick();
    assert_count(throttled(1), 0, QUALITY_NOT_ATTACHED);
    put_cgroup("/shop", 20, 110, 8700);
    put_cgroup("/later", 20, 10, 600);
    add_process(1, "/shop", 200, 800);
    add_process(2, "/later", 200, 800);
    tick();
    assert_count(throttled(1), MS(700), 0);
    assert_count(throttled(2), MS(600), 0);
    shut_down();
}

TEST(a_recording_keeps_the_quotas_and_a_damaged_section_is_refused)
{
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, 7, "a", 1, 1, 1);
    fake_row(snapshot, 5, "b", 1, 1, 1);
    quotas_add(&snapshot->quotas, "/tight", MS(10), MS(100));
    quotas_add(&snapshot->quotas, "/busy", 2500 * MICROSECOND, MS(5));
    quotas_add_member(&snapshot->quotas, (struct quota_member){7, 0, MS(1)});
    quotas_add_member(&snapshot->quotas, (struct quota_member){5, 1, MS(2)});
    struct buffer section = {0};
    quota_section_write(&section, &snapshot->quotas);
    for (size_t length = 0; length <= section.length; length++) {
        struct quotas read = {0};
        struct varint_reader in = {section.data, section.data + length, false};
        quota_section_read(&in, &read);
        assert_int_equal(in.failed, length < section.length);
        quotas_free(&read);
    }
    buffer_free(&section);

    struct recording recording = {0};
    recording_begin(&recording, fake_run(), false);
    recording_add(&recording, snapshot);
    struct reader *reader = recording_read(&recording);
    struct error error;
    assert_int_equal(reader_next(reader, &snapshot, &error), READ_DONE);
    assert_contains(quota_text(snapshot, 7), "/tight");
    assert_string_equal(quota_text(snapshot, 0), "50% of a CPU (2.5 ms every 5 ms), set on /busy");
    snapshot_release(snapshot);
    reader_close(reader);
    recording_free(&recording);
}

RUN_TESTS(
    cmocka_unit_test(one_thread_has_the_time_of_an_ancestor_since_the_start_on_both_versions),
    cmocka_unit_test(the_sum_over_cpus_is_divided_by_their_number),
    cmocka_unit_test(a_short_process_has_only_the_periods_that_it_lived_in),
    cmocka_unit_test(nested_quotas_overlap_and_the_one_that_throttled_most_is_named),
    cmocka_unit_test(
        time_that_the_kernel_counts_before_the_wait_ends_is_kept_for_the_next_interval),
    cmocka_unit_test(a_cgroup_can_lose_its_quota_be_removed_and_come_back),
    cmocka_unit_test(a_cgroup_that_hardly_waits_is_not_read_but_that_of_the_open_process_is),
    cmocka_unit_test(a_partial_scope_spreads_what_was_throttled_while_its_processes_were_idle),
    cmocka_unit_test(a_mount_that_hides_ancestors_gives_a_lower_bound_or_nothing),
    cmocka_unit_test(without_the_controller_it_is_0_and_without_the_mount_unknown),
    cmocka_unit_test(the_cgroups_that_are_remembered_are_bounded),
    cmocka_unit_test(a_recording_keeps_the_quotas_and_a_damaged_section_is_refused))
