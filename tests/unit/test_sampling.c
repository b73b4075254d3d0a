/* The parts of the sampling that need no kernel: mappings, the kernel's symbols, and files. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/profile/address_space.h"
#include "collect/profile/process_files.h"
#include "collect/profile/sampling_period.h"
#include "system/kallsyms.h"
#include "system/proc_maps.h"
#include "unit.h"
#include "util/file.h"

TEST(each_address_has_the_file_and_offset_of_the_last_mapping_over_it)
{
    enum { ADDRESSES = 64 };
    uint64_t seed = 15;
    for (int round = 0; round < 200; round++) {
        struct address_space space = {0};
        struct code_mapping expected[ADDRESSES] = {0};
        for (uint32_t file = 1; file < 12; file++) {
            uint64_t start = random_below(&seed, ADDRESSES);
            uint64_t end = start + 1 + random_below(&seed, MIN(ADDRESSES - start, UINT64_C(24)));
            struct code_mapping mapping = {start, end, random_below(&seed, 1000), file, 0};
            address_space_add(&space, mapping);
            for (uint64_t address = start; address < end; address++)
                expected[address] = mapping;
        }
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const struct code_mapping *found = address_space_find(&space, address);
            assert_int_equal(found ? found->file : 0, expected[address].file);
            assert_int_equal(found ? found->offset - found->start : 0,
                             expected[address].offset - expected[address].start);
        }
        address_space_free(&space);
    }
}

TEST(only_executable_lines_of_maps_count_and_a_path_may_have_blanks)
{
    struct mapped_range range;
    assert_false(
        proc_maps_parse_code((char[]){"1000-2000 rw-p 00000000 00:00 0 [heap]\n"}, &range));
    char line[] = "1000-3000 r-xp 00002000 103:0a 77      /opt/my app (deleted)\n";
    assert_true(proc_maps_parse_code(line, &range));
    assert_true(range.start == 0x1000 && range.end == 0x3000 && range.offset == 0x2000);
    assert_int_equal(range.inode, 77);
    assert_string_equal(range.path, "/opt/my app (deleted)");
}

static bool read_symbols(struct kallsyms *table, char *text)
{
    FILE *file = fmemopen(text, strlen(text), "r");
    bool read = kallsyms_read(table, file);
    fclose(file);
    return read;
}

TEST(a_kernel_address_outside_of_every_function_has_no_name)
{
    struct kallsyms table = {0};
    assert_true(
        read_symbols(&table, (char[]){"1000 T schedule\n2000 D jiffies\n2008 d other\n"
                                      "900100 t xfs_write\t[xfs]\n900000 t xfs_read\t[xfs]\n"}));
    assert_null(kallsyms_find(&table, 0xfff));
    assert_string_equal(kallsyms_find(&table, 0x1fff)->name, "schedule");
    assert_string_equal(kallsyms_find(&table, 0x1000)->object, "[kernel]");
    assert_null(kallsyms_find(&table, 0x2010));
    assert_string_equal(kallsyms_find(&table, 0x9000ff)->name, "xfs_read");
    assert_string_equal(kallsyms_find(&table, 0x900100)->object, "[xfs]");
    assert_null(kallsyms_find(&table, 0xa00000));
    kallsyms_free(&table);
    assert_false(read_symbols(&table, (char[]){"0000000000000000 T schedule\n"}));
    kallsyms_free(&table);
}

/* Lets events come at a rate for some seconds, and returns the samples of the last second. */
static uint64_t run_at(struct sampling_period *period, int64_t *now, uint64_t rate, int seconds)
{
    uint64_t last_second = 0;
    uint64_t events = 0;
    for (int step = 0; step < 100 * seconds; step++) {
        events += rate / 100;
        uint64_t samples = events / period->events;
        events %= period->events;
        last_second += step >= 100 * (seconds - 1) ? samples : 0;
        sampling_period_review(period, samples, *now += 10 * MILLISECOND);
    }
    return last_second;
}

TEST(the_period_follows_the_average_rate_both_ways_but_stays_above_its_least)
{
    int64_t now = 0;
    struct sampling_period period = sampling_period_start(31, 99, now);
    assert_in_range(run_at(&period, &now, 1000, 5), 31, 34);
    assert_int_equal(period.events, 31);
    assert_in_range(run_at(&period, &now, 2000000, 5), 33, 200);
    assert_in_range(run_at(&period, &now, 20000, 7), 33, 200);
    run_at(&period, &now, 0, 5);
    assert_in_range(period.events, 31, 3 * 31);
}

static bool opens(int fd)
{
    bool opened = fd >= 0;
    file_close(&fd);
    return opened;
}

TEST(a_jit_map_must_be_a_new_regular_file_that_its_process_can_read)
{
    char path[64];
    struct entity process = {.pid = getpid(), .uid = geteuid(), .start_time = SECOND * time(NULL)};
    struct entity of_another_user = {.pid = getpid(), .uid = geteuid() + 1};
    text_format(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    assert_int_equal(mkfifo(path, 0644), 0);
    assert_false(opens(process_open_jit_map(&process)));
    unlink(path);
    assert_true(opens(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)));
    assert_true(opens(process_open_jit_map(&process)));
    assert_false(opens(process_open_jit_map(&of_another_user)));
    process.start_time += MINUTE;
    assert_false(opens(process_open_jit_map(&process)));
    process.start_time = 0;
    unlink(path);
    assert_int_equal(symlink("/etc/passwd", path), 0);
    assert_false(opens(process_open_jit_map(&process)));
    unlink(path);
}

TEST(a_path_that_leads_to_another_inode_is_not_the_mapped_file)
{
    struct entity process = {.pid = getpid()};
    struct stat status;
    assert_int_equal(stat("/bin/sh", &status), 0);
    assert_true(opens(process_open_mapped_file(&process, 0, 0, "/bin/sh", status.st_ino)));
    assert_false(opens(process_open_mapped_file(&process, 0, 0, "/bin/ls", status.st_ino)));
    assert_true(opens(process_open_debug_link(&process, "/bin/sh", "ls")));
    assert_false(opens(process_open_debug_link(&process, "/bin/sh", "../bin/ls")));
}

RUN_TESTS(cmocka_unit_test(the_period_follows_the_average_rate_both_ways_but_stays_above_its_least),
          cmocka_unit_test(each_address_has_the_file_and_offset_of_the_last_mapping_over_it),
          cmocka_unit_test(only_executable_lines_of_maps_count_and_a_path_may_have_blanks),
          cmocka_unit_test(a_kernel_address_outside_of_every_function_has_no_name),
          cmocka_unit_test(a_jit_map_must_be_a_new_regular_file_that_its_process_can_read),
          cmocka_unit_test(a_path_that_leads_to_another_inode_is_not_the_mapped_file))
