#include "model/totals_containers.h"

#include <string.h>

#include "data/cgroup_name.h"
#include "util/hash_map.h"
#include "util/macros.h"
#include "util/text.h"

static bool has_short_id(const struct entity *task)
{
    const char *id = *task->container && strlen(task->container) == SHORT_ID_LENGTH
                         ? cgroup_container_id(task->cgroup)
                         : NULL;
    return id && strncmp(task->container, id, SHORT_ID_LENGTH) == 0;
}

static uint64_t container_key(const struct entity *task)
{
    char id[CONTAINER_ID_LENGTH + 1];
    const char *found = cgroup_container_id(task->cgroup);
    text_copy(id, sizeof id, found ? found : "");
    return hash_mix(text_hash(id), cgroup_owner(task->cgroup));
}

static void rename_container(struct entity **task, const char *container)
{
    const struct entity *old = *task;
    struct entity fields = entity_fields(entity_process(old));
    fields.container = container;
    struct entity *process = entity_new_process(&fields);
    if (old->process) {
        entity_update_thread(task, process, old->id, old->tid, old->start_time, old->name);
        entity_release(process);
    } else {
        entity_release(*task);
        *task = process;
    }
}

/* Returns whether any row still has a short id. */
static bool rename_rows(const struct rows *rows, const struct map *named)
{
    bool remains = false;
    for (size_t i = 0; i < rows->length; i++) {
        struct entity **task = &rows_at(rows, i)->entity;
        if (!has_short_id(*task))
            continue;
        const struct entity *member = map_get(named, container_key(*task));
        if (member)
            rename_container(task, member->container);
        remains |= !member;
    }
    return remains;
}

void totals_name_containers(struct snapshot *sum, const struct snapshot *snapshot,
                            bool *has_short_ids)
{
    struct map named = {0};
    bool had_short_ids = *has_short_ids;
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        struct entity *process = rows_at(&snapshot->processes, i)->entity;
        if (has_short_id(process))
            *has_short_ids = true;
        else if (had_short_ids && *process->container)
            map_put(&named, container_key(process), process);
    }
    const struct rows *lists[] = {&sum->processes, &sum->threads, &sum->parts};
    *has_short_ids &= named.length == 0;
    for (size_t i = 0; named.length > 0 && i < COUNT_OF(lists); i++)
        *has_short_ids |= rename_rows(lists[i], &named);
    map_free(&named, NULL);
}
