/* Tests of the whole machine's load and of the interrupts: reading, adding up and drawing them. */
#include <sys/mman.h>

#include "fake_dashboard.h"
#include "model/totals.h"
#include "system/cpu_load.h"
#include "util/alloc.h"

#define assert_ticks(actual, number, ...) \
    assert_same_ticks(actual, (struct cpu_ticks){number, {__VA_ARGS__}})

static void assert_same_ticks(struct cpu_ticks actual, struct cpu_ticks expected)
{
    assert_int_equal(actual.cpu, expected.cpu);
    assert_memory_equal(actual.ticks, expected.ticks, sizeof expected.ticks);
}

/* A reader whose /proc/stat is a file in memory. */
struct stat_file {
    struct procfs proc;
    struct cpu_load reader;
    struct machine_load load;
};

static void open_stat(struct stat_file *file)
{
    *file = (struct stat_file){.proc.fd = -1};
    cpu_load_open(&file->reader, &file->proc);
    file->reader.fd = memfd_create("stat", MFD_CLOEXEC);
}

/* Ends an interval at which the file has this text. */
static const struct cpu_ticks *read_stat(struct stat_file *file, int64_t duration, const char *text)
{
    assert_int_equal(ftruncate(file->reader.fd, 0), 0);
    assert_int_equal(pwrite(file->reader.fd, text, strlen(text), 0), strlen(text));
    free(file->load.cpus);
    file->load = cpu_load_read(&file->reader, duration);
    return file->load.cpus;
}

static void close_stat(struct stat_file *file)
{
    free(file->load.cpus);
    cpu_load_close(&file->reader);
}

TEST(each_tick_is_in_one_state)
{
    struct stat_file file;
    open_stat(&file);
    read_stat(&file, SECOND, "cpu  9 9 9 9\ncpu0 100 100 100 100 100 100 100 100 50 50\nintr 1\n");
    assert_ticks(*read_stat(&file, SECOND, "cpu0 130 120 107 111 102 103 105 106 60 54\n"),
                 0, [CPU_USER] = 36, [CPU_SYSTEM] = 7, [CPU_IRQ] = 8, [CPU_STEAL] = 6,
                 [CPU_GUEST] = 14, [CPU_IDLE] = 13);
    close_stat(&file);
}

TEST(times_that_step_back_are_never_a_huge_load)
{
    struct stat_file file;
    open_stat(&file);
    read_stat(&file, SECOND, "cpu0 100 0 100 100 100 0 0 5000 50 0\n");
    /* iowait moves to idle, steal steps back, and guest time is a tick ahead of user time. */
    assert_ticks(*read_stat(&file, SECOND, "cpu0 110 0 100 220 70 0 0 9 61 0\n"),
                 0, [CPU_GUEST] = 11, [CPU_IDLE] = 90);
    /* lxcfs starts anew, and from then on the times are right again. */
    assert_int_equal(cpu_ticks_total(read_stat(&file, SECOND, "cpu0 500 0 100 3\n")), 0);
    assert_ticks(*read_stat(&file, SECOND, "cpu0 540 0 100 63\n"),
                 0, [CPU_USER] = 40, [CPU_IDLE] = 60);
    close_stat(&file);
}

TEST(a_cpu_that_comes_online_is_unknown_for_one_interval)
{
    struct stat_file file;
    open_stat(&file);
    read_stat(&file, SECOND, "cpu0 1 0 0 0\ncpu2 1 0 0 0\ncpu7 1 0 0 0\n");
    const struct cpu_ticks *cpus = read_stat(&file, SECOND, "cpu1 900 0 0 0\ncpu7 8 0 0 0\n");
    assert_int_equal(file.load.length, 2);
    assert_ticks(cpus[0], 1, 0);
    assert_ticks(cpus[1], 7, 7);
    cpus = read_stat(&file, SECOND, "cpu1 903 0 0 0\ncpu2 900 0 0 0\n");
    assert_ticks(cpus[0], 1, 3);
    assert_ticks(cpus[1], 2, 0);
    close_stat(&file);
}

TEST(an_interval_shorter_than_a_tick_is_unknown_and_loses_nothing)
{
    struct stat_file file;
    open_stat(&file);
    read_stat(&file, SECOND, "cpu0 1 0 0 0\n");
    assert_ticks(*read_stat(&file, MILLISECOND, "cpu0 2 0 0 0\n"), 0, 0);
    assert_ticks(*read_stat(&file, SECOND, "cpu0 5 0 0 0\n"), 0, 4);
    close_stat(&file);
}

TEST(all_of_a_thousand_cpus_are_read_but_not_the_line_of_interrupts)
{
    enum { CPUS = 1000, INTERRUPTS = 100000 };
    struct stat_file file;
    open_stat(&file);
    for (unsigned round = 0; round < 2; round++) {
        struct buffer text = {0};
        for (unsigned cpu = 0; cpu < CPUS; cpu++)
            buffer_format(&text, "cpu%u %u 0 0 0 0 0 0 0 0 0\n", cpu, 1000000 + round * cpu);
        for (unsigned i = 0; i < INTERRUPTS; i++)
            buffer_add(&text, i ? " 0" : "intr");
        read_stat(&file, SECOND, text.data);
        assert_true(file.reader.size < text.length / 2);
        buffer_free(&text);
    }
    assert_int_equal(file.load.length, CPUS);
    for (unsigned cpu = 0; cpu < CPUS; cpu++)
        assert_ticks(file.load.cpus[cpu], cpu, cpu);
    close_stat(&file);
}

/* Gives `length` CPUs from `first` on the same ticks. */
static void add_cpus(struct snapshot *snapshot, unsigned length, struct cpu_ticks first)
{
    struct machine_load *machine = &snapshot->machine;
    machine->cpus = xreallocarray(machine->cpus, machine->length + length, sizeof first);
    for (; length > 0; length--, first.cpu++)
        machine->cpus[machine->length++] = first;
}

static struct row *add_cpu_row(struct rows *rows, unsigned cpu, uint64_t percent)
{
    struct entity *entity = entity_new_cpu(cpu);
    struct row *row = rows_add(rows, entity);
    entity_release(entity);
    row->counts[FAKE_CLOCK].value = percent * 10 * MILLISECOND;
    return row;
}

TEST(totals_add_up_each_cpu_and_mark_interrupts_that_were_not_always_traced)
{
    struct model model = new_model();
    const struct snapshot *sum = model.totals->sum;
    for (unsigned first = 2; first > 0; first--) {
        struct snapshot *snapshot = fake_snapshot();
        add_cpus(snapshot, 2, (struct cpu_ticks){first, {[CPU_IRQ] = first}});
        add_cpu_row(&snapshot->interrupts, 1, 10);
        fake_publish(&model, snapshot);
    }
    assert_count(rows_at(&sum->interrupts, 0)->counts[FAKE_CLOCK], 200 * MILLISECOND, 0);
    fake_publish(&model, fake_snapshot());
    assert_count(rows_at(&sum->interrupts, 0)->counts[FAKE_CLOCK], 200 * MILLISECOND,
                 QUALITY_PARTIAL);
    assert_count(sum->total[FAKE_CLOCK], 0, 0);
    assert_int_equal(sum->machine.length, 3);
    assert_ticks(sum->machine.cpus[0], 1, [CPU_IRQ] = 1);
    assert_ticks(sum->machine.cpus[1], 2, [CPU_IRQ] = 3);
    assert_ticks(sum->machine.cpus[2], 3, [CPU_IRQ] = 2);
    model_free(&model);
}

TEST(a_bar_has_all_parts_and_the_ipc_of_the_counted_work)
{
    struct snapshot *snapshot = new_snapshot();
    fixture.run.per_cpu = true;
    add_cpus(snapshot, 1, (struct cpu_ticks){0, {4, 4, 3, 2, 1, 3}});
    add_cpus(snapshot, 1, (struct cpu_ticks){.cpu = 5});
    struct row *row = add_cpu_row(&snapshot->cpus, 0, 1);
    row->counts[FAKE_INSTRUCTIONS].value = 1500000;
    row->counts[FAKE_CYCLES].value = 1000000;
    publish(snapshot);
    assert_shown("cpu0  ||||ssssiiigxx...  82% IPC 1.50    cpu5  .................    - IPC    - ");
    assert_hidden("MACHINE");
    resize(80, 30);
    assert_shown("MACHINE  | user 24%  s system 24%  i interrupts 18%  g guest 6%   x steal 12%");
}

TEST(the_small_forms_name_a_large_part_that_is_not_user_time)
{
    for (unsigned rest = 12; rest <= 252; rest += 240) {
        struct snapshot *snapshot = new_snapshot();
        add_cpus(snapshot, 1, (struct cpu_ticks){0, {[CPU_USER] = 90, [CPU_SYSTEM] = 10}});
        add_cpus(snapshot, 1, (struct cpu_ticks){1, {[CPU_IRQ] = 50, [CPU_IDLE] = 50}});
        add_cpus(snapshot, 1, (struct cpu_ticks){2, {[CPU_USER] = 70, [CPU_STEAL] = 30}});
        add_cpus(snapshot, 1, (struct cpu_ticks){3, {[CPU_GUEST] = 100}});
        add_cpus(snapshot, rest, (struct cpu_ticks){4, {[CPU_IDLE] = 100}});
        publish(snapshot);
        assert_shown(rest == 12 ? "  0 #100 =50i #100x#100g_0   " : "  0 #i#g____");
        assert_shown("MACHINE");
    }
}

TEST(a_snapshot_without_the_machine_has_the_meters_of_its_rows)
{
    struct snapshot *snapshot = new_snapshot();
    add_cpu_row(&snapshot->cpus, 0, 50);
    publish(snapshot);
    resize(80, 30);
    assert_shown("cpu0  ||||||||||||||.............  50%");
    assert_hidden("MACHINE");
}

TEST(the_interrupts_stay_below_the_rows_while_they_are_traced)
{
    struct snapshot *snapshot = new_snapshot();
    for (pid_t pid = 1; pid < 50; pid++)
        add_process(snapshot, pid, "worker", 1, 100);
    add_cpu_row(&snapshot->interrupts, 0, 20);
    add_cpu_row(&snapshot->interrupts, 1, 7);
    publish(snapshot);
    assert_cell("[interrupts]", "CPU%", "27.0");
    assert_hidden("[unattributed]");
    press("/worker" ENTER);
    assert_hidden("[interrupts]");
    press(ESC);
    assert_shown("[interrupts]");
    publish_three(10);
    assert_hidden("[interrupts]");
}

RUN_TESTS(cmocka_unit_test(each_tick_is_in_one_state),
          cmocka_unit_test(times_that_step_back_are_never_a_huge_load),
          cmocka_unit_test(a_cpu_that_comes_online_is_unknown_for_one_interval),
          cmocka_unit_test(an_interval_shorter_than_a_tick_is_unknown_and_loses_nothing),
          cmocka_unit_test(all_of_a_thousand_cpus_are_read_but_not_the_line_of_interrupts),
          cmocka_unit_test(totals_add_up_each_cpu_and_mark_interrupts_that_were_not_always_traced),
          VIEW_TEST(a_bar_has_all_parts_and_the_ipc_of_the_counted_work),
          VIEW_TEST(the_small_forms_name_a_large_part_that_is_not_user_time),
          VIEW_TEST(a_snapshot_without_the_machine_has_the_meters_of_its_rows),
          VIEW_TEST(the_interrupts_stay_below_the_rows_while_they_are_traced))
