#include "group.h"

#include <errno.h>
#include <string.h>

#include "schedule.h"

/*
 * A group must fit an empty PMU, whatever others hold now. Disabled members are left out of that
 * check, and on Arm so is a disabled leader: there a group can open that never runs.
 */
static bool is_validated(const struct member *member, bool leads)
{
    if (!member->hardware.counters)
        return false;
    return !member->attr.disabled || (machine()->is_arm ? member->attr.enable_on_exec : leads);
}

static bool is_valid_with(const struct group *group, const struct member *added)
{
    uint64_t counters[2 * MEMBERS_MAX] = {added->hardware.counters};
    size_t length = 1;
    for (size_t i = 0; i < group->length; i++)
        if (is_validated(&group->members[i], i == 0))
            counters[length++] = group->members[i].hardware.counters;
    return schedule_fits(counters, length) &&
           (!group->claim || (group->claim->kind == added->hardware.kind &&
                              group->claim->demand.length < MEMBERS_MAX));
}

static bool make_claim(struct group *group, const struct member *first)
{
    const struct perf_event_attr *leader = group->length ? &group->members[0].attr : &first->attr;
    struct claim *claim = group->claim = claim_new();
    if (!claim)
        return false;
    if (group->tid < 0) {
        claim->reach = REACH_CPU;
    } else {
        task_find(&group->target.task, group->tid);
        claim->reach = leader->inherit_thread ? REACH_THREADS
                       : leader->inherit      ? REACH_DESCENDANTS
                                              : REACH_TASK;
    }
    claim->order = clock_now(CLOCK_MONOTONIC);
    claim->opened = birth_now();
    claim->task = group->target.task.birth;
    claim->process = group->target.task.process;
    claim->cpu = group->cpu;
    claim->kind = first->hardware.kind;
    claim->demand = (struct demand){.pinned = leader->pinned};
    return true;
}

static void update_claim(struct group *group)
{
    if (!group->claim)
        return;
    size_t length = 0;
    for (size_t i = 0; i < group->length; i++)
        if (group->members[i].hardware.counters)
            group->claim->demand.counters[length++] = group->members[i].hardware.counters;
    group->claim->demand.length = length;
    group->claim->active = group->enabled && !group->in_error;
}

int group_add(struct group *group, const struct member *member)
{
    if (group->length == sizeof group->members / sizeof *member)
        return E2BIG;
    if (!driver_is_software(&member->attr)) {
        if (group->tid >= 0 && group->cpu >= 0)
            return EOPNOTSUPP;
        if (!is_valid_with(group, member))
            return EINVAL;
        if (!group->claim && !make_claim(group, member))
            return ENOMEM;
    }
    group->members[group->length++] = *member;
    update_claim(group);
    return 0;
}

void group_remove(struct group *group, int fd)
{
    size_t kept = 0;
    for (size_t i = 0; i < group->length; i++)
        if (group->members[i].fd != fd)
            memmove(&group->members[kept++], &group->members[i], sizeof group->members[i]);
    group->length = kept;
    update_claim(group);
}

/* Enabling a group is also the way out of the error state. */
void group_set_enabled(struct group *group, bool enabled)
{
    group->enabled = enabled;
    group->in_error &= !enabled;
    update_claim(group);
}
