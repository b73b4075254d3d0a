#include "collect/bpf/process_rows.h"

#include <string.h>

#include "util/text.h"

struct publisher {
    struct roster *roster;
    const struct sampling_detail *detail;
    struct snapshot *snapshot;

    /* The process at hand. */
    struct member *member;
    struct memory memory;
};

/* With no `counts`, the row of an idle task. */
static struct row *add_row(const struct publisher *publisher, struct rows *rows,
                           struct entity *task, const struct count *counts)
{
    struct row *row = task ? rows_add(rows, task) : NULL;
    if (!row) {
        publisher->roster->out_of_memory = true;
        return NULL;
    }
    row->memory = publisher->memory;
    row->named = publisher->member->named;
    row->exited = publisher->member->exited;
    run_zero_counts(publisher->roster->run, row->counts);
    if (counts)
        counts_add(row->counts, counts, rows->events);
    return row;
}

static struct entity *task_of(const struct publisher *publisher, struct strand *strand)
{
    struct entity *process = publisher->member->task;
    return entity_update_thread(&strand->task, process, strand->id, strand->tid,
                                publisher->roster->identifier.boot_time + strand->start,
                                strand->tid == process->pid ? process->name : strand->name);
}

static void add_busy(struct publisher *publisher)
{
    const struct member *member = publisher->member;
    struct snapshot *snapshot = publisher->snapshot;
    const struct rows *parts = &member->parts;
    struct procfs_stat stat;
    publisher->memory = MEMORY_ALL_UNKNOWN;
    if (publisher->detail->memory && !member->exited &&
        procfs_read_stat(publisher->roster->proc, member->pid, 0, &stat))
        publisher->memory =
            procfs_memory(publisher->roster->proc, member->pid, &stat, publisher->detail->swap);

    /* The name of its last work in scope, which is not its latest if it has left. */
    struct entity *task = member->task;
    if (parts->length > 0 &&
        !scope_admits(publisher->roster->scope, task->name, task->uid, task->cgroup))
        task = rows_at(parts, parts->length - 1)->entity;
    struct row *row = add_row(publisher, &snapshot->processes, task, NULL);
    if (!row)
        return;
    for (size_t i = 0; i < parts->length; i++) {
        row_add(row, rows_at(parts, i), snapshot->events);
        row->divided |= rows_at(parts, i)->key != entity_part_key(task);
    }
    for (size_t i = 0; row->divided && i < parts->length; i++)
        publisher->roster->out_of_memory |= !rows_add_copy(&snapshot->parts, rows_at(parts, i));

    for (size_t i = 0; i < member->ran.length; i++) {
        const struct strand *strand = member->ran.items[i];
        row->split |= strand->tid != member->pid || (strand->exited && !member->exited);
    }
    for (size_t i = 0; row->split && i < member->ran.length; i++) {
        struct strand *strand = member->ran.items[i];
        struct row *thread =
            add_row(publisher, &snapshot->threads, task_of(publisher, strand), strand->counts);
        if (thread) {
            thread->exited |= strand->exited;
            thread->cpus = strand->cpus;
        }
    }
}

static void add_idle_thread(pid_t tid, void *context)
{
    struct publisher *publisher = context;
    struct member *member = publisher->member;
    struct strand *strand = map_get(&member->strands, (uint64_t)tid);
    struct procfs_stat stat;
    if (!strand && procfs_read_stat(publisher->roster->proc, member->pid, tid, &stat) &&
        !stat.zombie && (strand = roster_strand(publisher->roster, member, tid, stat.start)))
        text_copy(strand->name, sizeof strand->name, stat.name);
    if (strand && !strand->ran)
        add_row(publisher, &publisher->snapshot->idle->threads, task_of(publisher, strand), NULL);
}

static void add_idle(struct publisher *publisher)
{
    struct roster *roster = publisher->roster;
    struct member *member = publisher->member;
    struct procfs_stat stat;
    if (!roster_describe(roster, member, &stat) || !member->counted)
        return;
    publisher->memory = procfs_memory(roster->proc, member->pid, &stat, publisher->detail->swap);
    if (member->parts.length == 0) {
        struct row *row =
            add_row(publisher, &publisher->snapshot->idle->processes, member->task, NULL);
        int wait = run_find_event(roster->run, "wait_time");
        if (row)
            row->split = stat.threads > 1;
        /* It is starved, and the kernel adds up a wait only at its end. */
        if (row && stat.running && wait >= 0)
            row->counts[wait] = count_partial(row->counts[wait]);
    }
    if (publisher->detail->threads && stat.threads > 1)
        procfs_list(roster->proc, member->pid, add_idle_thread, publisher);
}

void publish_roster(struct roster *roster, const struct sampling_detail *detail,
                    struct snapshot *snapshot)
{
    struct publisher publisher = {roster, detail, snapshot, NULL, MEMORY_ALL_UNKNOWN};
    for (size_t i = 0; i < roster->active.length; i++) {
        struct member *member = publisher.member = roster->active.items[i];
        if (member->task && (member->parts.length > 0 || (member->named && member->exited))) {
            member->had_row = true;
            add_busy(&publisher);
        } else if (member->exited && member->had_row) {
            roster->out_of_memory |= !rows_add(&snapshot->departed, member->task);
        }
    }
    bool idle = detail->idle || roster->scope->pid_count > 0;
    for (size_t i = 0; idle && i < roster->members.capacity; i++) {
        publisher.member = roster->members.slots[i].value;
        if (publisher.member)
            add_idle(&publisher);
    }
    snapshot->census.processes = roster->counted;
}
