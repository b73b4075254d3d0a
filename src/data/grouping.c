#include "data/grouping.h"

#include "util/text.h"

/* clang-format off */
const struct grouping_spec grouping_specs[GROUPINGS] = {
    [GROUP_PROCESS] = {"process", "processes", .kind = ENTITY_PROCESS},
    [GROUP_THREAD]  = {"thread",  "threads",   .kind = ENTITY_THREAD},
    [GROUP_COMMAND] = {"command", "commands",  ENTITY_GROUP, LABEL_COMMAND, LABEL_COMMAND},
    [GROUP_PROGRAM] = {"program", "programs",  ENTITY_GROUP, LABEL_PROGRAM, LABEL_PROGRAM},
    [GROUP_USER]    = {"user",    "users",     ENTITY_GROUP, LABEL_UID,     LABEL_USER},
    [GROUP_CGROUP]  = {"cgroup",  "cgroups",   ENTITY_GROUP, LABEL_CGROUP,  LABEL_UNIT},
    [GROUP_CONTAINER] = {"container", "containers", ENTITY_GROUP, LABEL_CONTAINER, LABEL_CONTAINER},
    [GROUP_CPU]     = {"cpu",     "cpus",      .kind = ENTITY_CPU},
    [GROUP_FUNCTION] = {"function", "functions", .kind = ENTITY_FUNCTION},
};
/* clang-format on */

const char *grouping_name(size_t grouping)
{
    return grouping < GROUPINGS ? grouping_specs[grouping].name : NULL;
}

void grouping_list_sums(char text[GROUPING_LIST_SIZE], const char *more)
{
    const char *names[GROUPINGS + 1];
    size_t length = 0;
    for (size_t i = 0; i < GROUPINGS; i++)
        if (grouping_specs[i].kind == ENTITY_GROUP)
            names[length++] = grouping_specs[i].name;
    if (more)
        names[length++] = more;
    text[0] = '\0';
    for (size_t i = 0; i < length; i++) {
        const char *separator = i + 1 < length ? ", " : " or ";
        text_append(text, GROUPING_LIST_SIZE, "%s%s", i > 0 ? separator : "", names[i]);
    }
}

bool grouping_is_tasks(enum grouping grouping)
{
    return grouping_specs[grouping].kind == ENTITY_PROCESS ||
           grouping_specs[grouping].kind == ENTITY_THREAD;
}

bool grouping_is_sums(enum grouping grouping)
{
    return grouping_specs[grouping].kind == ENTITY_GROUP;
}

bool grouping_is_cpus(enum grouping grouping)
{
    return grouping_specs[grouping].kind == ENTITY_CPU;
}

bool grouping_is_functions(enum grouping grouping)
{
    return grouping_specs[grouping].kind == ENTITY_FUNCTION;
}

bool grouping_uses_cgroups(enum grouping grouping)
{
    enum label key = grouping_specs[grouping].key;
    return grouping_is_sums(grouping) &&
           (key == LABEL_CGROUP || key == LABEL_UNIT || key == LABEL_CONTAINER);
}

struct entity *grouping_new_entity(enum grouping grouping, const struct entity *process)
{
    const struct grouping_spec *spec = &grouping_specs[grouping];
    return entity_new_group(grouping_key(grouping, process), process, spec->key, spec->title);
}
