#include "data/grouping.h"

const char *grouping_name(size_t grouping)
{
    static const char *const names[GROUPINGS] = {"process", "thread", "command",
                                                 "user",    "cgroup", "cpu"};
    return grouping < GROUPINGS ? names[grouping] : NULL;
}

uint64_t grouping_key(enum grouping grouping, const struct task *process)
{
    if (grouping == GROUP_USER)
        return (uint64_t)process->uid + 1;
    return grouping == GROUP_COMMAND ? process->name_hash : process->cgroup_hash;
}

struct task *grouping_new_task(enum grouping grouping, const struct task *process)
{
    struct task group = {.id = grouping_key(grouping, process),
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

const struct row *grouping_next_row(enum grouping grouping, const struct sample *sample,
                                    size_t *cursor)
{
    bool threads = grouping == GROUP_THREAD;
    bool sums = grouping_is_sums(grouping);
    while (*cursor < sample->processes.length) {
        const struct row *row = rows_at(&sample->processes, (*cursor)++);
        if (!(threads && row->split) && !(sums && row->divided))
            return row;
    }
    const struct rows *finer = threads ? &sample->threads : &sample->parts;
    size_t index = (*cursor)++ - sample->processes.length;
    if ((threads || sums) && index < finer->length)
        return rows_at(finer, index);
    const struct rows *dropped = sums ? &sample->dropped[grouping - GROUP_COMMAND] : NULL;
    index -= finer->length;
    return dropped && index < dropped->length ? rows_at(dropped, index) : NULL;
}
