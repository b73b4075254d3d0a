#include <fcntl.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/proc_connector.h"
#include "system/process_identity.h"
#include "system/process_scope.h"
#include "unit.h"

#define STAT_TAIL                                                                                  \
    " R 7 1 1 0 -1 4194304 100 20 3 4 50 25 8 2 20 0 5 0 1234 8192 2 0 0 0 0 0 0 0 0 65536 0 0 0 " \
    "0 17 3"

TEST(a_name_cannot_confuse_the_stat_parser)
{
    struct procfs_stat stat;
    assert_true(procfs_parse_stat("42 (a) Z 9 (\n)" STAT_TAIL, &stat));
    assert_string_equal(stat.name, "a) Z 9 (\n");
    assert_false(stat.zombie);
    assert_true(stat.ignores_children);
    assert_int_equal(stat.ppid, 7);
    assert_int_equal(stat.threads, 5);
    assert_int_equal(stat.cpu, 3);
    assert_int_equal(stat.start, 12340 * MILLISECOND);
    assert_int_equal(stat.usage.values[USAGE_FAULTS], 103);
    assert_int_equal(stat.usage.values[USAGE_CPU_TIME], 750 * MILLISECOND);
    assert_int_equal(stat.children.values[USAGE_FAULTS], 24);
    assert_int_equal(stat.children.values[USAGE_CPU_TIME], 100 * MILLISECOND);
    assert_true(procfs_parse_stat("42 ()" STAT_TAIL, &stat));
    assert_string_equal(stat.name, "");
}

TEST(a_cut_stat_line_is_refused)
{
    char text[] = "42 (name)" STAT_TAIL;
    struct procfs_stat stat;
    for (size_t length = sizeof text - sizeof " 3"; length > 0; length--) {
        text[length] = '\0';
        assert_false(procfs_parse_stat(text, &stat));
    }
}

/* Each read of the file finds a new pipe, and so gets the next line. */
static void *replace_main_thread(void *unused)
{
    for (int left = 3; left >= 0; left--) {
        int fd = open("42/stat", O_WRONLY | O_CLOEXEC);
        unlink("42/stat");
        mkfifo("42/stat", 0600);
        dprintf(fd, "42 (a) R 7 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 %d 0 1234%s", left == 0,
                " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0");
        close(fd);
    }
    return unused;
}

TEST(a_process_is_not_gone_while_one_exec_after_another_replaces_its_main_thread)
{
    char root[] = "/tmp/pmctop-test-XXXXXX";
    assert_int_equal(chdir(mkdtemp(root)), 0);
    assert_int_equal(mkdir("42", 0700) | mkfifo("42/stat", 0600), 0);
    struct procfs proc = {.fd = AT_FDCWD};
    struct procfs_stat stat;
    pthread_t kernel;
    assert_int_equal(pthread_create(&kernel, NULL, replace_main_thread, NULL), 0);
    assert_true(procfs_read_stat(&proc, 42, 0, &stat));
    assert_int_equal(stat.threads, 1);
    pthread_join(kernel, NULL);
    assert_int_equal(unlink("42/stat") | rmdir("42") | rmdir(root), 0);
}

TEST(the_cgroup_is_the_unified_one_unless_that_is_unused)
{
    static const struct scope all;
    static const struct scope job = {.cgroups = {"/other", "/job"}, .cgroup_count = 2};
    assert_string_equal(identity_parse_cgroup((char[]){"1:cpu:/old\n0::/a:b\n"}, &all), "/a:b");
    assert_string_equal(
        identity_parse_cgroup((char[]){"3:cpu:/\n2:pids:/p\n1:name=systemd:/s\n0::/\n"}, &all),
        "/s");
    assert_string_equal(identity_parse_cgroup((char[]){"0::/\n"}, &all), "/");
    assert_string_equal(identity_parse_cgroup((char[]){""}, &all), "");
    assert_string_equal(identity_parse_cgroup((char[]){"2:cpu:/job/a\n0::/u\n"}, &job), "/job/a");
}

TEST(a_new_thread_is_told_from_a_new_process)
{
    struct cn_msg head = {.id = {CN_IDX_PROC, CN_VAL_PROC}};
    struct proc_event event = {.what = 1, .event_data.fork = {1, 1, 12, 10}};
    char payload[sizeof head + sizeof event];
    struct change change;
    memcpy(payload, &head, sizeof head);
    memcpy(payload + sizeof head, &event, sizeof event);
    assert_true(proc_connector_parse(payload, sizeof payload, &change));
    assert_int_equal(change.kind, CHANGE_THREAD);
    assert_int_equal(change.pid, 10);
    assert_int_equal(change.tid, 12);
    assert_false(proc_connector_parse(payload, sizeof head + 20, &change));
}

TEST(a_scope_needs_all_its_conditions)
{
    struct scope scope = {0};
    struct error error;
    assert_true(scope_add_names(&scope, "Web Content, a-name-longer-than-the-kernel's", &error));
    assert_true(scope_add_users(&scope, "4242", &error));
    assert_true(scope_admits(&scope, "Web Content", 4242, "/"));
    assert_true(scope_admits(&scope, "a-name-longer-than-the-kernel's", 4242, "/"));
    assert_false(scope_admits(&scope, "a-name-longer-t", 4242, "/"));
    assert_false(scope_admits(&scope, "Web", 4242, "/"));
    assert_false(scope_admits(&scope, "Web Content", 0, "/"));
    assert_true(scope_add_pids(&scope, "1,2 3\n4\n", &error));
    assert_int_equal(scope.pid_count, 4);
    scope_free(&scope);
}

RUN_TESTS(
    cmocka_unit_test(a_name_cannot_confuse_the_stat_parser),
    cmocka_unit_test(a_cut_stat_line_is_refused),
    cmocka_unit_test(a_process_is_not_gone_while_one_exec_after_another_replaces_its_main_thread),
    cmocka_unit_test(the_cgroup_is_the_unified_one_unless_that_is_unused),
    cmocka_unit_test(a_new_thread_is_told_from_a_new_process),
    cmocka_unit_test(a_scope_needs_all_its_conditions))
