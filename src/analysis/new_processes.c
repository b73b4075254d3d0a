#include "analysis/new_processes.h"

#include <stdlib.h>

#include "analysis/statistics.h"
#include "util/alloc.h"
#include "util/hash_map.h"

/* A program takes a moment from its start to its full load. */
#define LEAD_MIN (2 * SECOND)

struct subtree {
    struct new_process started;
    uint64_t most; /* the CPU time of its `busiest` in one interval */
};

static void add_row(struct map *subtrees, const struct row *row, int64_t earliest, int64_t latest)
{
    const struct entity *root = row->entity;
    unsigned generations = 0;
    for (; root->parent && root->parent->id && root->parent->start_time >= earliest; generations++)
        root = root->parent;
    if (root->start_time < earliest || root->start_time > latest)
        return;
    struct subtree *subtree = map_get(subtrees, root->id);
    if (!subtree) {
        subtree = xcalloc(1, sizeof *subtree);
        map_put(subtrees, root->id, subtree);
    }
    uint64_t cpu_time = row->counts[EVENT_TASK_CLOCK].value;
    subtree->started.cpu_time += cpu_time;
    if (cpu_time >= subtree->most)
        *subtree =
            (struct subtree){{row->entity, generations, subtree->started.cpu_time}, cpu_time};
}

static int by_cpu_time(const void *left, const void *right)
{
    const struct new_process *a = &(*(struct subtree *const *)left)->started;
    const struct new_process *b = &(*(struct subtree *const *)right)->started;
    int order = COMPARE(b->cpu_time, a->cpu_time);
    return order != 0 ? order : COMPARE(a->busiest->id, b->busiest->id);
}

struct new_processes new_processes_find(const struct slowdown *slowdown,
                                        const struct target *victim, const struct ring *ring)
{
    size_t onset_age = slowdown->points[slowdown->onset].age;
    const struct snapshot *onset = ring_at(ring, onset_age);
    int64_t earliest = onset->time - onset->duration - MAX(onset->duration, LEAD_MIN);
    struct map subtrees = {0};
    struct row_buffer buffer;
    int64_t duration = 0;
    for (size_t age = slowdown->points[slowdown->end].age; age <= onset_age; age++) {
        const struct snapshot *snapshot = ring_at(ring, age);
        duration += snapshot->duration;
        for (size_t i = 0; i < snapshot->processes.length; i++) {
            struct entity *process = rows_entity(&snapshot->processes, i);
            if (process->start_time >= earliest && !target_has_process(victim, process))
                add_row(&subtrees, rows_read(&snapshot->processes, i, &buffer), earliest,
                        onset->time);
        }
    }
    struct list sorted = map_values(&subtrees);
    struct new_processes list = {0};
    if (sorted.length > 0)
        qsort(sorted.items, sorted.length, sizeof *sorted.items, by_cpu_time);
    for (size_t i = 0; i < MIN(sorted.length, (size_t)NEW_PROCESSES_MAX); i++) {
        const struct subtree *subtree = sorted.items[i];
        if ((double)subtree->started.cpu_time < ACTIVITY_MIN * (double)duration)
            break;
        list.items[list.length++] = subtree->started;
        entity_retain(subtree->started.busiest);
    }
    list_free(&sorted);
    map_free(&subtrees, free);
    return list;
}

struct entity *new_process_root(const struct new_process *started)
{
    struct entity *root = started->busiest;
    for (unsigned i = 0; i < started->generations; i++)
        root = root->parent;
    return root;
}

void new_processes_free(struct new_processes *list)
{
    for (size_t i = 0; i < list->length; i++)
        entity_release(list->items[i].busiest);
    list->length = 0;
}
