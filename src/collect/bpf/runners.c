#include "collect/bpf/runners.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

enum { OUTSIDERS_MAX = 1024, UNMERGED_MAX = 16384 };

/* The entries of a drain. Few drains need the maps, so they are filled on demand. */
struct drained {
    struct slice_entry *entries;
    size_t length;
    struct map newest;  /* by PID */
    struct map longest; /* by CPU, the entry with the most time */
};

static void index_entries(struct drained *drained)
{
    if (drained->newest.length > 0)
        return;
    for (size_t i = 0; i < drained->length; i++) {
        struct slice_entry *entry = &drained->entries[i];
        const struct slice_entry *longest = map_get(&drained->longest, entry->key->cpu);
        if (!entry->key->tid)
            continue;
        map_put(&drained->newest, entry->sum->pid, entry);
        if (!longest || entry->sum->time > longest->sum->time)
            map_put(&drained->longest, entry->key->cpu, entry);
    }
}

/* A runner may have exited, so its slices say who it was. pmctop's own process has no slices. */
static struct entity *outsider(struct runners *runners, struct drained *drained, pid_t pid)
{
    struct identity_reader *identity = &runners->table->identity;
    struct entity *known = map_get(&runners->outsiders, (uint64_t)pid);
    index_entries(drained);
    const struct slice_entry *entry = map_get(&drained->newest, (uint64_t)pid);
    char name[KERNEL_NAME_SIZE] = "";
    if (entry)
        text_copy(name, sizeof name, entry->key->command);
    int64_t start =
        entry ? identity->boot_time + procfs_round_start((int64_t)entry->sum->process_start) : 0;
    if (known && (!entry || (known->start_time == start && strcmp(known->name, name) == 0)))
        return known;

    struct procfs_stat stat = {0};
    struct procfs_owner owner = {0};
    bool alive =
        procfs_read_stat(identity->proc, pid, 0, &stat) && !stat.zombie &&
        (entry ? strcmp(stat.name, name) == 0 : procfs_read_owner(identity->proc, pid, &owner));
    if (!entry && !alive)
        return NULL;
    char cgroups[IDENTITY_TEXT_SIZE];
    start = entry ? start : identity->boot_time + stat.start;
    struct entity now = {
        .id = known && known->start_time == start ? known->id : identity_new_id(identity),
        .pid = pid,
        .tid = pid,
        .ppid = entry ? (pid_t)entry->sum->ppid : stat.ppid,
        .uid = entry ? entry->key->uid : owner.uid,
        .start_time = start,
        .name = entry ? name : stat.name,
        .cgroup = alive ? identity_read_cgroup(identity, pid, cgroups, NULL) : "",
        .outside = true,
    };
    struct entity *entity = identity_make_entity(identity, now, NULL, alive && !stat.kernel_thread);
    map_put(&runners->outsiders, (uint64_t)pid, entity);
    entity_release(known);
    return entity;
}

static void add_pair(struct runners *runners, struct drained *drained, struct entity *waiter,
                     pid_t pid, uint64_t time)
{
    const struct bpf_process *process = map_get(&runners->table->processes, (uint64_t)pid);
    struct entity *runner =
        process && process->entity ? process->entity : outsider(runners, drained, pid);
    if (runner)
        contention_add(&runners->contention, waiter, runner, time);
}

static void add_pairs(struct runners *runners, struct drained *drained,
                      const struct noted_wait *wait)
{
    const struct slice_sum *sum = wait->sum;
    for (size_t i = 0; sum && i < SLICE_RUNNERS_MAX && sum->runners.of[i].steps; i++)
        add_pair(runners, drained, wait->waiter, (pid_t)sum->runners.of[i].pid,
                 (uint64_t)sum->runners.of[i].steps << SLICE_STEP_BITS);
    if (sum)
        return;
    index_entries(drained);
    const struct slice_entry *longest = map_get(&drained->longest, wait->cpu);
    if (longest)
        add_pair(runners, drained, wait->waiter, (pid_t)longest->sum->pid, longest->sum->time);
}

static void note_wait(struct runners *runners, struct noted_wait wait)
{
    runners->waits = array_reserve(runners->waits, &runners->capacity, runners->length + 1,
                                   sizeof *runners->waits);
    runners->waits[runners->length++] = wait;
}

void runners_add(struct runners *runners, struct entity *waiter, const struct slice_sum *sum)
{
    if (sum->runners.of[0].steps)
        note_wait(runners, (struct noted_wait){waiter, sum, 0});
}

void runners_add_for_stuck(struct runners *runners, struct entity *waiter, unsigned cpu)
{
    note_wait(runners, (struct noted_wait){waiter, NULL, cpu});
}

void runners_end_drain(struct runners *runners, struct slice_entry *entries, size_t length)
{
    struct drained drained = {.entries = entries, .length = length};
    for (size_t i = 0; i < runners->length; i++)
        add_pairs(runners, &drained, &runners->waits[i]);
    runners->length = 0;
    map_free(&drained.newest, NULL);
    map_free(&drained.longest, NULL);
    if (runners->outsiders.length > OUTSIDERS_MAX)
        map_free(&runners->outsiders, entity_release_value);
    if (runners->contention.length > UNMERGED_MAX)
        contention_merge(&runners->contention);
}

void runners_end_interval(struct runners *runners, struct snapshot *snapshot)
{
    if (!run_can_count(runners->table->run, "wait_time"))
        return;
    contention_merge(&runners->contention);
    snapshot->contention = runners->contention;
    snapshot->contention.measured = true;
    runners->contention = (struct contention){0};
}

void runners_fit_to_waits(struct snapshot *snapshot, const struct run *run)
{
    const struct contention *contention = &snapshot->contention;
    int wait = run_find_event(run, "wait_time");
    int throttled = run_find_event(run, "throttled_time");
    uint64_t sums[CONTENTION_PAIRS_MAX] = {0};
    for (size_t i = 0; wait >= 0 && i < contention->length; i++)
        for (size_t j = 0; j < contention->length; j++)
            if (contention->pairs[j].waiter->id == contention->pairs[i].waiter->id)
                sums[i] += contention->pairs[j].time;
    for (size_t i = 0; wait >= 0 && i < contention->length; i++) {
        struct contention_pair *pair = &contention->pairs[i];
        const struct row *row = rows_find(&snapshot->processes, pair->waiter->id);
        uint64_t room = row ? row->counts[wait].value : 0;
        room -= row && throttled >= 0 ? MIN(row->counts[throttled].value, room) : 0;
        if (sums[i] > room)
            pair->time = (uint64_t)((double)pair->time * (double)room / (double)sums[i]);
    }
}

void runners_free(struct runners *runners)
{
    free(runners->waits);
    map_free(&runners->outsiders, entity_release_value);
    contention_free(&runners->contention);
}
