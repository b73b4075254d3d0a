#include "data/grouping.h"

const char *grouping_name(size_t grouping)
{
    static const char *const names[GROUPINGS] = {"process", "thread", "command",
                                                 "user",    "cgroup", "cpu"};
    return grouping < GROUPINGS ? names[grouping] : NULL;
}

uint64_t grouping_key(enum grouping grouping, const struct entity *process)
{
    if (grouping == GROUP_USER)
        return (uint64_t)process->uid + 1;
    return grouping == GROUP_COMMAND ? process->name_hash : process->cgroup_hash;
}

struct entity *grouping_new_entity(enum grouping grouping, const struct entity *process)
{
    struct entity group = {.id = grouping_key(grouping, process),
                           .uid = (uid_t)-1,
                           .name = process->name,
                           .cmdline = "",
                           .user = "",
                           .cgroup = ""};
    if (grouping == GROUP_USER) {
        group.uid = process->uid;
        group.name = group.user = process->user;
    } else if (grouping == GROUP_CGROUP) {
        group.name = *process->unit ? process->unit : "[unknown]";
        group.cmdline = group.cgroup = process->cgroup;
    }
    return task_new_process(&group);
}

const struct row *grouping_next_row(enum grouping grouping, const struct snapshot *snapshot,
                                    size_t *cursor)
{
    bool threads = grouping == GROUP_THREAD;
    bool sums = grouping_is_sums(grouping);
    while (*cursor < snapshot->processes.length) {
        const struct row *row = rows_at(&snapshot->processes, (*cursor)++);
        if (!(threads && row->split) && !(sums && row->divided))
            return row;
    }
    const struct rows *finer = threads ? &snapshot->threads : &snapshot->parts;
    size_t index = (*cursor)++ - snapshot->processes.length;
    if ((threads || sums) && index < finer->length)
        return rows_at(finer, index);
    const struct rows *dropped = sums ? &snapshot->dropped[grouping - GROUP_COMMAND] : NULL;
    index -= finer->length;
    return dropped && index < dropped->length ? rows_at(dropped, index) : NULL;
}
