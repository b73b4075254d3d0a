#include "collect/bpf/process_rows.h"

#include <string.h>

#include "util/text.h"

struct row_builder {
    struct bpf_table *table;
    const struct sampling_detail *detail;
    struct snapshot *snapshot;

    /* The process whose rows are being added. */
    struct bpf_process *process;
    struct memory memory;
};

/* NULL `counts` make a row of zeros. */
static struct row *add_row(const struct row_builder *builder, struct rows *rows,
                           struct entity *entity, const struct count *counts)
{
    struct row *row = rows_add(rows, entity);
    row->memory = builder->memory;
    row->named = builder->table->scope->pid_count > 0;
    row->exited = builder->process->exited;
    run_zero_counts(builder->table->run, row->counts);
    if (counts)
        counts_add(row->counts, counts, rows->events);
    return row;
}

static uint8_t state_of(const struct bpf_thread *thread)
{
    static const uint8_t states[] = {[SLICE_RUNS_ON] = STATE_RUNNABLE,
                                     [SLICE_WAITS] = STATE_RUNNABLE,
                                     [SLICE_BLOCKS] = STATE_BLOCKED,
                                     [SLICE_STOPS] = STATE_STOPPED,
                                     [SLICE_SLEEPS] = STATE_SLEEPING};
    return thread->exited ? STATE_UNKNOWN : states[thread->end];
}

static struct entity *thread_entity(const struct row_builder *builder, struct bpf_thread *thread)
{
    return identity_update_thread(&builder->table->identity, &thread->entity,
                                  builder->process->entity, thread->id, thread->tid, thread->start,
                                  thread->name);
}

/* The stat file is needed only for a process that shows no memory, and once for a kernel thread. */
static struct memory read_memory(const struct row_builder *builder)
{
    struct bpf_process *process = builder->process;
    struct procfs *proc = builder->table->proc;
    struct procfs_stat stat = {.kernel_thread = process->is_kernel_thread};
    struct memory memory = procfs_memory(proc, process->pid, &stat, builder->detail->swap);
    if (memory.bytes[MEMORY_VSZ] != MEMORY_UNKNOWN ||
        !procfs_read_stat(proc, process->pid, 0, &stat))
        return memory;
    process->is_kernel_thread = stat.kernel_thread;
    return procfs_memory(proc, process->pid, &stat, builder->detail->swap);
}

/* The marks tell nothing of a thread whose slices were lost, or that ran on a CPU left out. */
static struct memory present_memory(const struct row_builder *builder)
{
    struct bpf_process *process = builder->process;
    if (change_marks_memory_is_due(&process->marks) || builder->detail->swap ||
        builder->snapshot->lost.tasks > 0 || builder->table->scope->by_cpu)
        process->memory = read_memory(builder);
    process->marks.memory_is_current = !builder->detail->swap;
    return process->memory;
}

static void add_busy(struct row_builder *builder)
{
    const struct bpf_process *process = builder->process;
    struct snapshot *snapshot = builder->snapshot;
    const struct rows *parts = &process->parts;
    builder->memory =
        builder->detail->memory && !process->exited ? present_memory(builder) : MEMORY_ALL_UNKNOWN;

    /* A process that has left the scope keeps the name under which it last worked in scope. */
    struct entity *entity = process->entity;
    if (parts->length > 0 && entity->outside)
        entity = rows_at(parts, parts->length - 1)->entity;
    struct row *row = add_row(builder, &snapshot->processes, entity, NULL);
    for (size_t i = 0; i < parts->length; i++) {
        row_add(row, rows_at(parts, i), snapshot->events);
        row->divided |= rows_at(parts, i)->key != entity_part_key(entity);
    }
    for (size_t i = 0; row->divided && i < parts->length; i++)
        rows_add_copy(&snapshot->parts, rows_at(parts, i));

    for (size_t i = 0; i < process->ran.length; i++) {
        const struct bpf_thread *thread = process->ran.items[i];
        row->split |= thread->tid != process->pid || (thread->exited && !process->exited);
        row->state = (uint8_t)MAX(row->state, state_of(thread));
    }
    for (size_t i = 0; row->split && i < process->ran.length; i++) {
        struct bpf_thread *thread = process->ran.items[i];
        struct row *thread_row =
            add_row(builder, &snapshot->threads, thread_entity(builder, thread), thread->counts);
        thread_row->exited |= thread->exited;
        thread_row->state = state_of(thread);
        packed_cpus_add(&thread_row->cpus, &thread->cpus);
    }
}

static void add_idle_thread(pid_t tid, void *context)
{
    struct row_builder *builder = context;
    struct bpf_process *process = builder->process;
    struct bpf_thread *thread = map_get(&process->threads, (uint64_t)tid);
    struct procfs_stat stat;
    if (!thread && procfs_read_stat(builder->table->proc, process->pid, tid, &stat) &&
        !stat.zombie) {
        thread = bpf_table_thread(builder->table, process, tid, stat.start);
        text_copy(thread->name, sizeof thread->name, stat.name);
    }
    if (thread && !thread->ran)
        add_row(builder, &builder->snapshot->idle->threads, thread_entity(builder, thread), NULL);
}

static void add_idle(struct row_builder *builder)
{
    struct bpf_table *table = builder->table;
    struct bpf_process *process = builder->process;
    struct procfs_stat stat;
    if (!bpf_table_identify_from_proc(table, process, &stat) || !process->counted)
        return;
    builder->memory = procfs_memory(table->proc, process->pid, &stat, builder->detail->swap);
    if (process->parts.length == 0) {
        struct row *row =
            add_row(builder, &builder->snapshot->idle->processes, process->entity, NULL);
        row->split = stat.threads > 1;
        int wait = run_find_event(table->run, "wait_time");
        row->state = (uint8_t)stat.state;
        /* The process may be starved, if no scan has looked for such threads since it woke. */
        if (stat.state == STATE_RUNNABLE && wait >= 0)
            row->counts[wait] = count_partial(row->counts[wait]);
    }
    if (builder->detail->threads && stat.threads > 1)
        procfs_list(table->proc, process->pid, add_idle_thread, builder);
}

void bpf_rows_add(struct bpf_table *table, const struct sampling_detail *detail,
                  struct snapshot *snapshot)
{
    struct row_builder builder = {table, detail, snapshot, NULL, MEMORY_ALL_UNKNOWN};
    bool named = table->scope->pid_count > 0;
    rows_reserve(&snapshot->processes, table->active.length);
    for (size_t i = 0; i < table->active.length; i++) {
        struct bpf_process *process = builder.process = table->active.items[i];
        if (process->entity && (process->parts.length > 0 || (named && process->exited))) {
            process->had_row = true;
            add_busy(&builder);
        } else if (process->exited && process->had_row) {
            rows_add(&snapshot->departed, process->entity);
        }
    }
    bool idle = detail->idle || named;
    for (size_t i = 0; idle && i < table->processes.capacity; i++) {
        builder.process = table->processes.slots[i].value;
        if (builder.process)
            add_idle(&builder);
    }
    snapshot->process_counts.processes = table->counted;
}
