/* The accounting of processes and threads, through whole intervals on a made-up kernel. */
#include "collect/collector.h"
#include "fake_kernel.h"

enum { EXACT = 0, PARTIAL = QUALITY_PARTIAL, NO_COUNTER = QUALITY_NOT_ATTACHED };

/* A test may change the scope, the engine and the detail before `start`. */
static struct {
    struct scope scope;
    struct engine engine;
    struct event_set events;
    struct run run;
    struct collector_setup setup;
    struct collector *collector;
    struct snapshot *snapshot; /* the latest */
} pmctop;

static int set_up(void **state)
{
    (void)state;
    struct error error;
    boot();
    memset(&pmctop, 0, sizeof pmctop);
    pmctop.run.event_count = pmctop.events.length = EVENTS;
    pmctop.events.events[TIME].usage = USAGE_CPU_TIME;
    pmctop.events.events[FAULTS].usage = USAGE_FAULTS;
    pmctop.events.events[WAIT].usage = USAGE_WAIT_TIME;
    pmctop.events.events[USER].usage = USAGE_USER_TIME;
    pmctop.events.events[SYSTEM].usage = USAGE_SYSTEM_TIME;
    pmctop.events.events[IO_WAIT].usage = USAGE_IO_WAIT_TIME;
    pmctop.run.events[IO_WAIT].quality = QUALITY_UNSUPPORTED;
    pmctop.engine.ops = &fake_engine;
    pmctop.engine.capacity = 64;
    pmctop.engine.machine.usage_fields = 1U << USAGE_WAIT_TIME;
    pmctop.engine.plan.event_count = EVENTS;
    pmctop.engine.plan.slot_count = COUNTED_EVENTS;
    for (size_t i = 0; i < COUNTED_EVENTS; i++)
        pmctop.engine.plan.events[i] = (struct plan_event){1, {{i, 1}}};
    pmctop.setup = (struct collector_setup){.proc = xnonnull(procfs_open(kernel.root, &error)),
                                            .names = name_lookup_new(kernel.root, NULL),
                                            .engine = &pmctop.engine,
                                            .events = &pmctop.events,
                                            .scope = &pmctop.scope,
                                            .interval = SECOND};
    pmctop.setup.proc->clock = fake_clock;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    snapshot_release(pmctop.snapshot);
    task_collector.close(pmctop.collector);
    name_lookup_free(pmctop.setup.names);
    procfs_close(pmctop.setup.proc);
    remove_folder(kernel.root);
    assert_int_equal(kernel.counters, 0);
    return 0;
}

/* Every real process has used some CPU time by the time that pmctop starts. */
static struct task *old_process(const char *name)
{
    struct task *process = start_process(name);
    work(process, 10);
    return process;
}

/* Like `tick`, this leaves the clock in the middle of the next interval. */
static void start(void)
{
    struct error error;
    kernel.now += SECOND;
    pmctop.collector = task_collector.open(&pmctop.setup, &pmctop.run, &error);
    assert_non_null(pmctop.collector);
    kernel.now += SECOND / 2;
}

/* Lets the collector act on netlink's messages now, rather than at the tick. */
static void deliver(void)
{
    struct error error;
    assert_true(task_collector.handle_events(pmctop.collector, &error));
}

static void tick(void)
{
    struct error error;
    kernel.now += SECOND / 2;
    snapshot_release(pmctop.snapshot);
    pmctop.snapshot = snapshot_new_with_idle(EVENTS);
    assert_true(task_collector.collect(pmctop.collector, &pmctop.setup.detail, SECOND,
                                       pmctop.snapshot, &error));
    kernel.now += SECOND / 2;
}

static const struct row *find_row(const struct rows *rows, const struct task *task)
{
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows_at(rows, i);
        if (row->entity->tid == task->tid && row->entity->start_time == task->start)
            return row;
    }
    return NULL;
}

static const struct row *row_in(const struct rows *rows, const struct task *task)
{
    const struct row *row = find_row(rows, task);
    if (!row) {
        fail_msg("task %d has no row", task->tid);
        abort();
    }
    return row;
}

#define process_row(task) row_in(&pmctop.snapshot->processes, task)
#define thread_row(task) row_in(&pmctop.snapshot->threads, task)

/* The time and the faults of `ms` of work, and the instructions of `counted_ms` of that work. */
#define assert_work(counts, ms, quality, counted_ms, counted_quality)                            \
    do {                                                                                         \
        assert_count((counts)[TIME], (ms)*MILLISECOND, quality);                                 \
        assert_count((counts)[FAULTS], ms, quality);                                             \
        assert_count((counts)[INSTRUCTIONS], (counted_ms)*INSTRUCTIONS_PER_MS, counted_quality); \
    } while (0)

#define assert_exact(counts, ms) assert_work(counts, ms, EXACT, ms, EXACT)

TEST(a_busy_process_has_the_work_of_each_interval_and_an_idle_one_has_no_row)
{
    struct task *busy = start_process("busy");
    work(busy, 700);
    work(start_process("idle"), 900);
    start();
    busy->wait_ms = 7;
    work(busy, 300);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 1);
    assert_int_equal(pmctop.snapshot->process_counts.processes, 3);
    assert_exact(process_row(busy)->counts, 300);
    assert_count(process_row(busy)->counts[WAIT], 7 * MILLISECOND, EXACT);
    assert_exact(pmctop.snapshot->total, 300);
    work(busy, 20);
    tick();
    assert_exact(process_row(busy)->counts, 20);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 0);
    assert_exact(pmctop.snapshot->total, 0);
}

TEST(an_idle_process_is_listed_on_request_with_exact_zeros)
{
    struct task *idle = start_process("idle");
    work(idle, 900);
    pmctop.setup.detail.idle = true;
    start();
    tick();
    assert_exact(row_in(&pmctop.snapshot->idle->processes, idle)->counts, 0);
}

TEST(a_process_that_cannot_get_a_cpu_has_its_wait_at_once_and_not_again)
{
    struct task *starved = old_process("starved");
    set_state(starved, 'R');
    start();
    for (int i = 0; i < 2; i++) {
        tick();
        assert_exact(process_row(starved)->counts, 0);
        assert_count(process_row(starved)->counts[WAIT], SECOND, EXACT);
        assert_int_equal(process_row(starved)->state, STATE_RUNNABLE);
        /* A move to another CPU adds up the wait so far. */
        starved->wait_ms = 1500;
        write_process(starved);
    }
    starved->wait_ms = 2300;
    starved->state = 'S';
    work(starved, 10);
    tick();
    assert_count(process_row(starved)->counts[WAIT], 300 * MILLISECOND, EXACT);
    assert_int_equal(process_row(starved)->state, STATE_SLEEPING);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 0);
}

TEST(a_wait_from_before_the_start_is_cut_to_its_interval_as_an_estimate)
{
    struct task *starved = old_process("starved");
    set_state(starved, 'R');
    start();
    starved->wait_ms = 60000;
    starved->state = 'S';
    work(starved, 100);
    tick();
    assert_count(process_row(starved)->counts[WAIT], 900 * MILLISECOND, QUALITY_SCALED);
    work(starved, 10);
    tick();
    assert_count(process_row(starved)->counts[WAIT], 0, EXACT);
}

TEST(a_thread_that_is_woken_and_never_runs_is_found_by_the_number_of_runnable_tasks)
{
    struct task *hog = old_process("hog");
    struct task *woken = start_thread(old_process("starved"));
    set_state(hog, 'R');
    start();
    set_state(woken, 'R');
    tick();
    assert_null(find_row(&pmctop.snapshot->processes, woken->leader));
    tick();
    assert_count(thread_row(woken)->counts[WAIT], SECOND, EXACT);
    assert_count(process_row(woken->leader)->counts[WAIT], SECOND, EXACT);
    assert_null(find_row(&pmctop.snapshot->threads, woken->leader));
}

TEST(a_blocked_thread_of_a_process_that_was_never_listed_is_found_by_the_load)
{
    struct task *blocked = start_thread(old_process("blocked"));
    struct task *busy = old_process("busy");
    set_state(blocked, 'D');
    pmctop.engine.capacity = 2;
    start();
    work(busy, 10);
    tick();
    assert_exact(thread_row(blocked)->counts, 0);
    assert_count(thread_row(blocked)->counts[IO_WAIT], SECOND, EXACT);
    assert_int_equal(process_row(blocked->leader)->state, STATE_BLOCKED);
    assert_count(process_row(busy)->counts[IO_WAIT], 0, QUALITY_UNSUPPORTED);
    assert_count(pmctop.snapshot->total[IO_WAIT], SECOND, PARTIAL);
}

TEST(many_threads_are_searched_only_if_the_load_stops_falling)
{
    struct task *blocked = start_thread(old_process("large"));
    blocked->leader->other_threads = 2000;
    set_state(blocked, 'D');
    pmctop.engine.capacity = 0;
    start();
    double load = 8;
    for (int second = 1; second <= 45; second++) {
        if (second % 5 == 0)
            load = 0.92 * load + 0.08 * (second > 30);
        write_file(path_of("loadavg"), "%.2f 0.00 0.00 1/1 %d\n", load, kernel.newest_pid);
        tick();
        if (second <= 30)
            assert_null(find_row(&pmctop.snapshot->processes, blocked->leader));
    }
    for (int second = 0; second < 12; second++)
        tick();
    assert_count(thread_row(blocked)->counts[IO_WAIT], SECOND, EXACT);
}

TEST(delay_accounting_gives_a_lower_bound_without_the_intervals_that_were_stuck)
{
    struct task *reader = old_process("reader");
    pmctop.engine.machine.usage_fields |= 1U << USAGE_IO_WAIT_TIME;
    pmctop.run.events[IO_WAIT].quality = 0;
    start();
    reader->block_io_ms = 200;
    reader->state = 'D';
    work(reader, 10);
    tick();
    assert_count(process_row(reader)->counts[IO_WAIT], 200 * MILLISECOND, PARTIAL);
    tick();
    assert_count(process_row(reader)->counts[IO_WAIT], SECOND, EXACT);
    reader->block_io_ms += 1400;
    reader->state = 'S';
    work(reader, 10);
    tick();
    assert_count(process_row(reader)->counts[IO_WAIT], 400 * MILLISECOND, PARTIAL);
}

TEST(user_and_system_time_add_up_even_if_each_interval_has_less_than_a_tick)
{
    struct task *light = start_process("light");
    uint64_t system = 0;
    work(light, 5000);
    start();
    for (int i = 0; i < 100; i++) {
        light->process_system_ms += 3;
        work(light, 4);
        tick();
        const struct count *counts = process_row(light)->counts;
        assert_count(counts[USER], 4 * MILLISECOND - counts[SYSTEM].value, EXACT);
        system += counts[SYSTEM].value;
    }
    assert_in_range(system, 280 * MILLISECOND, 320 * MILLISECOND);
}

TEST(the_split_of_work_that_proc_never_showed_is_an_estimate_or_unknown)
{
    struct task *old = start_process("old");
    struct task *young = old_process("young");
    old->process_system_ms = 1000;
    work(old, 4000);
    start();
    struct task *both[] = {old, young};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        work(both[i], 400);
        end_task(both[i]);
        reap(both[i]);
    }
    tick();
    assert_count(process_row(old)->counts[SYSTEM], 100 * MILLISECOND, QUALITY_SCALED);
    assert_count(process_row(young)->counts[SYSTEM], 0, NO_COUNTER);
}

TEST(a_new_process_has_its_time_from_birth_and_its_instructions_from_the_attach)
{
    start();
    struct task *child = start_process("child");
    work(child, 5);
    deliver();
    work(child, 100);
    tick();
    assert_work(process_row(child)->counts, 105, EXACT, 100, PARTIAL);
    work(child, 40);
    tick();
    assert_exact(process_row(child)->counts, 40);
}

TEST(a_process_that_is_gone_before_it_is_read_makes_the_total_a_lower_bound)
{
    start();
    struct task *brief = start_process("brief");
    work(brief, 5);
    end_task(brief);
    reap(brief);
    tick();
    assert_int_equal(pmctop.snapshot->lost.tasks, 1);
    assert_work(pmctop.snapshot->total, 0, PARTIAL, 0, PARTIAL);
    tick();
    assert_exact(pmctop.snapshot->total, 0);
}

TEST(without_netlink_a_scan_finds_new_processes_and_the_newest_pid_shows_missed_ones)
{
    kernel.refuses_netlink = true;
    start();
    assert_int_equal(pmctop.run.discovery, DISCOVERY_SCAN);
    struct task *child = start_process("child");
    work(child, 30);
    tick();
    assert_work(pmctop.snapshot->total, 30, EXACT, 0, NO_COUNTER);
    reap(start_process("brief"));
    work(child, 10);
    tick();
    assert_exact(process_row(child)->counts, 10);
    assert_work(pmctop.snapshot->total, 10, PARTIAL, 10, PARTIAL);
}

TEST(lost_netlink_messages_cause_a_scan)
{
    start();
    struct task *child = start_process("child");
    work(child, 30);
    kernel.change_count = 0;
    kernel.lost_changes = 1;
    tick();
    assert_int_equal(pmctop.snapshot->lost.process_events, 1);
    assert_work(process_row(child)->counts, 30, EXACT, 0, NO_COUNTER);
    assert_count(pmctop.snapshot->total[TIME], 30 * MILLISECOND, PARTIAL);
}

TEST(a_counter_keeps_the_work_of_a_thread_that_ends_between_ticks)
{
    struct task *process = old_process("process");
    start();
    struct task *thread = start_thread(process);
    deliver();
    work(thread, 80);
    end_task(thread);
    work(process, 20);
    tick();
    assert_work(process_row(process)->counts, 100, EXACT, 100, PARTIAL);
    assert_work(thread_row(thread)->counts, 80, EXACT, 80, PARTIAL);
    assert_exact(thread_row(process)->counts, 20);
    assert_true(thread_row(thread)->exited);
    assert_false(process_row(process)->exited);
    assert_null(thread->counter);
}

TEST(proc_has_the_time_of_a_thread_that_was_never_seen)
{
    struct task *process = old_process("process");
    start();
    struct task *thread = start_thread(process);
    work(thread, 80);
    end_task(thread);
    work(process, 20);
    tick();
    assert_work(process_row(process)->counts, 100, EXACT, 20, PARTIAL);
    assert_true(process_row(process)->split);
    assert_int_equal(pmctop.snapshot->threads.length, 1);
    work(process, 10);
    tick();
    assert_exact(process_row(process)->counts, 10);
}

TEST(an_inherited_counter_has_all_the_work_of_a_thread_that_was_never_seen)
{
    struct task *process = old_process("process");
    pmctop.engine.follows_threads = true;
    start();
    struct task *thread = start_thread(process);
    work(thread, 80);
    end_task(thread);
    work(process, 20);
    tick();
    assert_exact(process_row(process)->counts, 100);
    assert_work(thread_row(process)->counts, 20, EXACT, 0, NO_COUNTER);
}

TEST(the_work_of_a_listed_thread_is_not_added_to_the_counter_that_it_inherited)
{
    struct task *process = old_process("process");
    pmctop.engine.follows_threads = true;
    start();
    struct task *thread = start_thread(process);
    for (int interval = 0; interval < 3; interval++) {
        work(thread, 80);
        work(process, 20);
        tick();
        assert_exact(process_row(process)->counts, 100);
        assert_exact(pmctop.snapshot->total, 100);
        assert_work(thread_row(thread)->counts, 80, EXACT, 0, NO_COUNTER);
    }
    assert_ptr_equal(thread->counter, process->counter);
}

TEST(inherited_counters_lack_the_threads_that_ended_before_the_attach)
{
    pmctop.engine.follows_threads = true;
    start();
    struct task *process = start_process("process");
    struct task *thread = start_thread(process);
    work(thread, 30);
    end_task(thread);
    deliver();
    work(process, 100);
    tick();
    assert_work(process_row(process)->counts, 130, EXACT, 100, PARTIAL);
    work(process, 40);
    tick();
    assert_exact(process_row(process)->counts, 40);
}

TEST(a_view_of_threads_replaces_inherited_counters_and_loses_no_work)
{
    struct task *process = old_process("process");
    pmctop.engine.follows_threads = true;
    start();
    struct task *thread = start_thread(process);
    work(thread, 80);
    pmctop.setup.detail.threads = true;
    tick();
    assert_exact(process_row(process)->counts, 80);
    assert_work(thread_row(thread)->counts, 80, EXACT, 0, NO_COUNTER);
    work(thread, 30);
    work(process, 20);
    tick();
    assert_exact(process_row(process)->counts, 50);
    assert_exact(thread_row(thread)->counts, 30);
    assert_exact(thread_row(process)->counts, 20);
}

/* A thread is read after its process, so it can have work that the process shows only later. */
TEST(a_change_from_the_sum_of_threads_to_the_process_clock_repeats_no_work)
{
    struct task *process = old_process("process");
    start();
    work(process, 100);
    process->process_work_ms -= 4;
    write_process(process);
    tick();
    assert_exact(process_row(process)->counts, 100);
    process->process_work_ms += 4;
    struct task *thread = start_thread(process);
    work(thread, 50);
    end_task(thread);
    tick();
    assert_work(process_row(process)->counts, 50, EXACT, 0, NO_COUNTER);
}

TEST(an_exit_is_reported_once_and_frees_the_counter)
{
    struct task *process = old_process("process");
    start();
    work(process, 60);
    end_task(process);
    deliver();
    assert_null(process->counter);
    tick();
    assert_exact(process_row(process)->counts, 60);
    assert_true(process_row(process)->exited);
    assert_int_equal(pmctop.snapshot->process_counts.processes, 1);
    kernel.lost_changes = 1; /* the scan must not take the zombie for a new process */
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 0);
}

TEST(only_a_counter_has_the_last_work_of_a_process_that_is_reaped_at_once)
{
    struct task *counted = old_process("counted");
    struct task *refused = old_process("refused");
    refused->attach_errno = EACCES;
    start();
    for (struct task *task = counted; task <= refused; task++) {
        work(task, 60);
        end_task(task);
        reap(task);
    }
    tick();
    assert_exact(process_row(counted)->counts, 60);
    assert_work(process_row(refused)->counts, 0, PARTIAL, 0, QUALITY_DENIED);
    assert_true(process_row(refused)->exited);
}

TEST(a_reused_pid_is_a_new_process)
{
    struct task *first = old_process("first");
    start();
    work(first, 60);
    end_task(first);
    reap(first);
    struct task *second = start_process_as("second", first->tid, 1);
    work(second, 200);
    tick();
    assert_exact(process_row(first)->counts, 60);
    assert_true(process_row(first)->exited);
    assert_work(process_row(second)->counts, 200, EXACT, 0, NO_COUNTER);
    assert_int_not_equal(process_row(first)->key, process_row(second)->key);
    work(second, 10);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 1);
    assert_exact(process_row(second)->counts, 10);
}

TEST(an_exec_keeps_the_id_and_the_counter)
{
    struct task *process = old_process("shell");
    start();
    work(process, 10);
    tick();
    uint64_t id = process_row(process)->key;
    work(process, 10);
    exec_program(process, "make");
    deliver();
    work(process, 30);
    tick();
    assert_string_equal(process_row(process)->entity->name, "make");
    assert_int_equal(process_row(process)->key, id);
    assert_exact(process_row(process)->counts, 40);
}

TEST(an_exec_that_ends_other_threads_costs_the_counter_until_the_new_program_has_run)
{
    struct task *process = old_process("server");
    struct task *thread = start_thread(process);
    work(thread, 10);
    start();
    work(thread, 10);
    exec_program(process, "helper");
    deliver();
    work(process, 30);
    tick();
    assert_work(process_row(process)->counts, 40, EXACT, 40, PARTIAL);
    assert_false(thread_row(process)->exited);
    work(process, 50);
    tick();
    assert_work(process_row(process)->counts, 50, EXACT, 0, NO_COUNTER);
    work(process, 20);
    tick();
    assert_exact(process_row(process)->counts, 20);
}

TEST(a_process_that_enters_the_scope_has_a_lower_bound_and_one_that_leaves_it_has_no_more_rows)
{
    struct error error;
    struct task *process = old_process("shell");
    assert_true(scope_add_names(&pmctop.scope, "make", &error));
    start();
    work(process, 500);
    exec_program(process, "make");
    deliver();
    work(process, 30);
    tick();
    assert_work(process_row(process)->counts, 30, PARTIAL, 30, PARTIAL);
    work(process, 20);
    exec_program(process, "cc");
    deliver();
    work(process, 400);
    tick();
    assert_exact(process_row(process)->counts, 20);
    assert_null(process->counter);
    end_task(process);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 0);
    assert_non_null(find_row(&pmctop.snapshot->departed, process));
}

TEST(a_refused_counter_is_explained_and_tried_again_after_an_exec)
{
    struct task *denied = old_process("denied");
    struct task *blocked = old_process("blocked");
    denied->attach_errno = EACCES;
    blocked->attach_errno = EBUSY;
    start();
    denied->attach_errno = blocked->attach_errno = 0;
    work(denied, 30);
    work(blocked, 40);
    tick();
    assert_work(process_row(denied)->counts, 30, EXACT, 0, QUALITY_DENIED);
    assert_work(process_row(blocked)->counts, 40, EXACT, 0, QUALITY_NOT_SCHEDULED);
    assert_null(denied->counter);
    assert_non_null(blocked->counter);
    exec_program(denied, "allowed");
    work(denied, 5);
    tick();
    work(denied, 10);
    tick();
    assert_exact(process_row(denied)->counts, 10);
}

TEST(a_counter_that_the_kernel_stopped_gives_a_lower_bound_and_is_replaced)
{
    struct task *process = old_process("process");
    start();
    work(process, 20);
    process->counter->stopped = true;
    work(process, 180);
    tick();
    assert_work(process_row(process)->counts, 200, EXACT, 20, PARTIAL);
    work(process, 70);
    tick();
    assert_exact(process_row(process)->counts, 70);
}

TEST(too_few_counters_go_to_the_busiest_threads)
{
    struct task *light = start_process("light");
    struct task *heavy = start_process("heavy");
    pmctop.engine.capacity = 1;
    start();
    work(light, 10);
    tick();
    assert_work(process_row(light)->counts, 10, EXACT, 0, NO_COUNTER);
    work(light, 10);
    work(heavy, 500);
    tick();
    assert_exact(process_row(light)->counts, 10);
    assert_work(process_row(heavy)->counts, 500, EXACT, 0, NO_COUNTER);
    assert_false(pmctop.engine.ran_out);
    work(light, 10);
    work(heavy, 500);
    tick();
    assert_exact(process_row(heavy)->counts, 500);
    assert_work(pmctop.snapshot->total, 510, EXACT, 500, PARTIAL);
    assert_int_equal(pmctop.snapshot->process_counts.without_counters, 1);
    assert_true(pmctop.engine.ran_out);
}

TEST(a_run_on_chosen_pids_shows_them_when_idle_and_ends_with_them)
{
    struct task *chosen = start_process("chosen");
    pmctop.scope.pids = &chosen->tid;
    pmctop.scope.pid_count = 1;
    start();
    work(start_process("other"), 50);
    tick();
    assert_exact(pmctop.snapshot->total, 0);
    assert_true(row_in(&pmctop.snapshot->idle->processes, chosen)->named);
    assert_false(pmctop.collector->run_ended);
    end_task(chosen);
    deliver();
    assert_true(pmctop.collector->wants_tick);
    tick();
    assert_true(pmctop.collector->run_ended);
}

static struct task *start_with_command(const char *name)
{
    static struct orphans orphans = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct task *command = start_process_as(name, 0, getpid());
    pmctop.scope.command = command->tid;
    pmctop.scope.orphans = &orphans;
    pmctop.engine.capacity = 0; /* the total's own counter would be a real one */
    start();
    return command;
}

TEST(the_total_of_a_command_has_the_children_that_got_no_row)
{
    struct task *command = start_with_command("make");
    struct task *child = start_process_as("cc", 0, command->tid);
    work(child, 200);
    end_task(child);
    reap(child);
    work(command, 30);
    work(start_process("other"), 50);
    tick();
    assert_int_equal(pmctop.snapshot->processes.length, 1);
    assert_work(process_row(command)->counts, 30, EXACT, 0, NO_COUNTER);
    assert_work(pmctop.snapshot->total, 230, EXACT, 0, NO_COUNTER);
    work(command, 10);
    tick();
    assert_work(pmctop.snapshot->total, 10, EXACT, 0, NO_COUNTER);
}

TEST(a_command_has_the_work_by_which_its_threads_are_ahead_in_the_same_interval_as_they_do)
{
    struct task *command = start_with_command("server");
    /* After a thread that was never seen, the process is counted from its own totals. */
    struct task *thread = start_thread(command);
    work(thread, 50);
    end_task(thread);
    tick();
    /* The last 4 ms come between the read of the process and that of its thread. */
    work(command, 100);
    command->process_work_ms -= 4;
    write_process(command);
    tick();
    assert_work(thread_row(command)->counts, 100, EXACT, 0, NO_COUNTER);
    assert_work(pmctop.snapshot->total, 100, EXACT, 0, NO_COUNTER);
    command->process_work_ms += 4;
    work(command, 10);
    tick();
    assert_work(thread_row(command)->counts, 10, EXACT, 0, NO_COUNTER);
    assert_work(pmctop.snapshot->total, 10, EXACT, 0, NO_COUNTER);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(
    CASE(a_busy_process_has_the_work_of_each_interval_and_an_idle_one_has_no_row),
    CASE(an_idle_process_is_listed_on_request_with_exact_zeros),
    CASE(a_process_that_cannot_get_a_cpu_has_its_wait_at_once_and_not_again),
    CASE(a_wait_from_before_the_start_is_cut_to_its_interval_as_an_estimate),
    CASE(a_thread_that_is_woken_and_never_runs_is_found_by_the_number_of_runnable_tasks),
    CASE(a_blocked_thread_of_a_process_that_was_never_listed_is_found_by_the_load),
    CASE(many_threads_are_searched_only_if_the_load_stops_falling),
    CASE(delay_accounting_gives_a_lower_bound_without_the_intervals_that_were_stuck),
    CASE(user_and_system_time_add_up_even_if_each_interval_has_less_than_a_tick),
    CASE(the_split_of_work_that_proc_never_showed_is_an_estimate_or_unknown),
    CASE(a_new_process_has_its_time_from_birth_and_its_instructions_from_the_attach),
    CASE(a_process_that_is_gone_before_it_is_read_makes_the_total_a_lower_bound),
    CASE(without_netlink_a_scan_finds_new_processes_and_the_newest_pid_shows_missed_ones),
    CASE(lost_netlink_messages_cause_a_scan),
    CASE(a_counter_keeps_the_work_of_a_thread_that_ends_between_ticks),
    CASE(proc_has_the_time_of_a_thread_that_was_never_seen),
    CASE(an_inherited_counter_has_all_the_work_of_a_thread_that_was_never_seen),
    CASE(the_work_of_a_listed_thread_is_not_added_to_the_counter_that_it_inherited),
    CASE(inherited_counters_lack_the_threads_that_ended_before_the_attach),
    CASE(a_view_of_threads_replaces_inherited_counters_and_loses_no_work),
    CASE(a_change_from_the_sum_of_threads_to_the_process_clock_repeats_no_work),
    CASE(an_exit_is_reported_once_and_frees_the_counter),
    CASE(only_a_counter_has_the_last_work_of_a_process_that_is_reaped_at_once),
    CASE(a_reused_pid_is_a_new_process), CASE(an_exec_keeps_the_id_and_the_counter),
    CASE(an_exec_that_ends_other_threads_costs_the_counter_until_the_new_program_has_run),
    CASE(a_process_that_enters_the_scope_has_a_lower_bound_and_one_that_leaves_it_has_no_more_rows),
    CASE(a_refused_counter_is_explained_and_tried_again_after_an_exec),
    CASE(a_counter_that_the_kernel_stopped_gives_a_lower_bound_and_is_replaced),
    CASE(too_few_counters_go_to_the_busiest_threads),
    CASE(a_run_on_chosen_pids_shows_them_when_idle_and_ends_with_them),
    CASE(the_total_of_a_command_has_the_children_that_got_no_row),
    CASE(a_command_has_the_work_by_which_its_threads_are_ahead_in_the_same_interval_as_they_do))
