#include "collect/bpf/stuck_threads.h"

#include <stdlib.h>

#include "util/text.h"

/* After a scan, the next one waits for this many times its CPU time. */
enum { SCAN_PAUSE_FACTOR = 2000 };

#define LONG_BLOCK (20 * MILLISECOND)

/*
 * A wait that ended in a move to another CPU is in the thread's total, and in none of its sums.
 * With -C, the total also has the waits for the CPUs that are left out, and so is of no use.
 */
static uint64_t wait_of(const struct bpf_table *table, struct bpf_thread *thread,
                        const struct slice_entry *entry)
{
    const struct slice_sum *sum = entry->sum;
    if (!entry->newest || table->scope->by_cpu)
        return sum->wait;
    uint64_t before = entry->wait_first;
    if (thread->knows_wait && thread->token == entry->key->token)
        before = thread->waited;
    else if (!thread->knows_wait && (int64_t)sum->thread_start > table->opened)
        before = 0;
    thread->waited = sum->wait_total;
    thread->token = entry->key->token;
    thread->knows_wait = true;
    return sum->wait + sum->wait_total - MIN(before + entry->wait_seen, (uint64_t)sum->wait_total);
}

uint64_t stuck_threads_take_wait(const struct stuck_threads *stuck, struct bpf_thread *thread,
                                 const struct slice_entry *entry)
{
    uint64_t wait = wait_of(stuck->table, thread, entry);
    uint64_t counted = MIN(wait, thread->wait_counted);
    thread->wait_counted = entry->newest ? 0 : thread->wait_counted - counted;
    return wait - counted;
}

static bool is_stuck(const struct bpf_thread *thread)
{
    return thread->end == SLICE_WAITS || thread->end == SLICE_BLOCKS;
}

static void set_state(struct stuck_threads *stuck, const struct bpf_process *process,
                      struct bpf_thread *thread, enum slice_end end, int64_t since)
{
    thread->end = end;
    thread->since = since;
    if (!is_stuck(thread) || thread->listed_as_stuck)
        return;
    stuck->ids = array_reserve(stuck->ids, &stuck->capacity, stuck->length + 1, sizeof *stuck->ids);
    stuck->ids[stuck->length++] = (struct stuck_id){process->pid, thread->tid};
    thread->listed_as_stuck = true;
}

void stuck_threads_note(struct stuck_threads *stuck, const struct bpf_process *process,
                        struct bpf_thread *thread, const struct slice_entry *entry)
{
    const struct slice_sum *sum = entry->sum;
    /* CPUs are flushed one by one, so the previous drain can have had a later slice. */
    if (!entry->newest || (int64_t)sum->last < thread->since)
        return;
    /* With -C, a thread that leaves a CPU may go on where no slice tells of it. */
    bool may_run_on = sum->end == SLICE_WAITS && stuck->table->scope->by_cpu;
    thread->cpu = entry->key->cpu;
    set_state(stuck, process, thread, may_run_on ? SLICE_RUNS_ON : (enum slice_end)sum->end,
              (int64_t)sum->last);
}

/* Returns NULL if the process is out of scope or gone. */
static struct bpf_process *process_in_scope(struct bpf_table *table, pid_t pid)
{
    struct procfs_stat stat;
    if (!table->scope->command && table->scope->pid_count == 0)
        bpf_table_add_pid(table, pid);
    struct bpf_process *process = map_get(&table->processes, (uint64_t)pid);
    if (process && !process->entity)
        bpf_table_identify_from_proc(table, process, &stat);
    bool counted = process && process->entity && process->counted &&
                   !scope_awaits_exec(table->scope, pid, process->entity->name);
    return counted ? process : NULL;
}

static void add_scanned(const struct slice_stuck *found, void *context)
{
    struct stuck_threads *stuck = context;
    struct bpf_table *table = stuck->table;
    struct bpf_process *process = process_in_scope(table, (pid_t)found->pid);
    const struct bpf_thread *known = process ? map_get(&process->threads, found->tid) : NULL;
    int64_t since = (int64_t)found->since;
    struct procfs_stat stat;
    if (!process || (known && (known->end == found->end || known->since > since + MILLISECOND)) ||
        !procfs_read_stat(table->proc, process->pid, (pid_t)found->tid, &stat))
        return;
    struct bpf_thread *thread = bpf_table_thread(table, process, (pid_t)found->tid, stat.start);
    if (!known)
        text_copy(thread->name, sizeof thread->name, stat.name);
    thread->cpu = stat.cpu;
    /* What it waited in earlier intervals must not go into the one in which the wait ends. */
    thread->wait_counted = (uint64_t)MAX(stuck->counted_until - since, 0);
    set_state(stuck, process, thread, (enum slice_end)found->end, since);
}

bool stuck_threads_scan(struct stuck_threads *stuck, const struct loader *loader,
                        struct error *error)
{
    int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    bool scanned = loader_scan(loader, add_scanned, stuck, error);
    stuck->next_scan =
        stuck->counted_until + SCAN_PAUSE_FACTOR * (clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
    return scanned;
}

bool stuck_threads_need_scan(const struct stuck_threads *stuck, const struct loader *loader)
{
    return loader_saw_full_cpu(loader) && stuck->counted_until > stuck->next_scan;
}

/* What /proc says that the thread does now. */
static enum slice_end read_state(const struct bpf_table *table, const struct bpf_process *process,
                                 struct bpf_thread *thread)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(table->proc, process->pid, thread->tid, &stat))
        return SLICE_SLEEPS;
    thread->cpu = stat.cpu;
    return stat.state == STATE_BLOCKED    ? SLICE_BLOCKS
           : stat.state == STATE_RUNNABLE ? SLICE_WAITS
                                          : SLICE_SLEEPS;
}

/*
 * A slice can be lost, a blocked thread can wake and then get no CPU, and an exec can give a thread
 * another tid. So /proc must confirm a state that lasts.
 */
static enum slice_end present_state(const struct stuck_threads *stuck,
                                    const struct bpf_process *process, struct bpf_thread *thread,
                                    int64_t now, bool lost)
{
    if (!is_stuck(thread) || process->exited || !process->counted)
        return SLICE_SLEEPS;
    bool lasts = thread->since <= stuck->counted_until ||
                 (thread->end == SLICE_BLOCKS && now - thread->since > LONG_BLOCK);
    return lasts || lost ? read_state(stuck->table, process, thread) : thread->end;
}

void stuck_threads_count(struct stuck_threads *stuck, int64_t now, bool lost,
                         void (*visit)(const struct stuck_time *time, void *context), void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < stuck->length; i++) {
        struct stuck_id id = stuck->ids[i];
        struct bpf_process *process = map_get(&stuck->table->processes, (uint64_t)id.pid);
        struct bpf_thread *thread = process ? map_get(&process->threads, (uint64_t)id.tid) : NULL;
        if (!thread || !thread->listed_as_stuck)
            continue;
        enum slice_end present = present_state(stuck, process, thread, now, lost);
        thread->listed_as_stuck = present != SLICE_SLEEPS;
        int64_t time = now - MAX(thread->since, stuck->counted_until);
        if (thread->listed_as_stuck && time > 0 &&
            scope_has_cpu(stuck->table->scope, thread->cpu)) {
            bool throughout = thread->since <= stuck->counted_until;
            thread->wait_counted += thread->end == SLICE_WAITS ? (uint64_t)time : 0;
            visit(&(struct stuck_time){process, thread, (uint64_t)time, throughout}, context);
        }
        if (is_stuck(thread))
            thread->end = present;
        if (thread->listed_as_stuck)
            stuck->ids[kept++] = id;
    }
    stuck->length = kept;
    stuck->counted_until = now;
}

void stuck_threads_free(struct stuck_threads *stuck)
{
    free(stuck->ids);
}
