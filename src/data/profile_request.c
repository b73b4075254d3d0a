#include "data/profile_request.h"

struct profile_target profile_target_of(const struct entity *entity, enum grouping grouping,
                                        bool subtree)
{
    if (!entity)
        return (struct profile_target){0};
    uint64_t key = entity_is_task(entity) ? (uint64_t)entity->tid : entity->id;
    return (struct profile_target){key, grouping, subtree};
}

bool profile_target_equal(const struct profile_target *a, const struct profile_target *b)
{
    return a->key == b->key && a->grouping == b->grouping && a->subtree == b->subtree;
}

bool profile_target_has(const struct profile_target *target, const struct entity *task)
{
    const struct entity *process = entity_process(task);
    if (!target->key)
        return true;
    if (grouping_is_sums(target->grouping))
        return grouping_key(target->grouping, process) == target->key;
    if (target->grouping == GROUP_THREAD)
        return (uint64_t)task->tid == target->key;
    while (target->subtree && process->parent && (uint64_t)process->pid != target->key)
        process = process->parent;
    return (uint64_t)process->pid == target->key;
}

bool profile_request_equal(const struct profile_request *a, const struct profile_request *b)
{
    return a->frequency == b->frequency && a->event == b->event &&
           profile_target_equal(&a->target, &b->target);
}
