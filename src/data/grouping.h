/* The groupings of -g: what each row of a table stands for. */
#pragma once

#include <stddef.h>

#include "data/entity.h"

/* The g key goes through them in this order. */
enum grouping {
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_COMMAND,
    GROUP_PROGRAM,
    GROUP_USER,
    GROUP_CGROUP,
    GROUP_CONTAINER,
    GROUP_CPU,
    GROUP_FUNCTION,
    GROUPINGS,
};

struct grouping_spec {
    const char *name;
    const char *plural;
    enum entity_kind kind; /* of its rows */

    /* Only for ENTITY_GROUP. These two are also the group's fields in JSON and CSV. */
    enum label key;   /* processes that have the same value of this label are summed */
    enum label title; /* the label that gives the group its name */
};

extern const struct grouping_spec grouping_specs[GROUPINGS];

static inline const struct grouping_spec *grouping_spec(enum grouping grouping)
{
    return &grouping_specs[grouping];
}

/* The name of each grouping. Returns NULL past the last. */
const char *grouping_name(size_t grouping);

/* Writes the names of the groupings of sums and then `more`, which may be NULL, as "a, b or c". */
enum { GROUPING_LIST_SIZE = 128 };
void grouping_list_sums(char text[GROUPING_LIST_SIZE], const char *more);

/* Whether its rows are processes or threads. */
bool grouping_is_tasks(enum grouping grouping);

/* Whether its rows are groups: sums of processes. */
bool grouping_is_sums(enum grouping grouping);

/* Whether its rows are CPUs. */
bool grouping_is_cpus(enum grouping grouping);

/* Whether its rows are the functions of a profile. */
bool grouping_is_functions(enum grouping grouping);

/* Whether its rows change when a process moves to another cgroup. */
bool grouping_uses_cgroups(enum grouping grouping);

/* For a grouping of sums: the id of the group that a process, or that group itself, belongs to. */
static inline uint64_t grouping_key(enum grouping grouping, const struct entity *process)
{
    return process->kind == ENTITY_GROUP ? process->id
                                         : entity_label_hash(process, grouping_spec(grouping)->key);
}

/* For a grouping of sums: a new entity for the group that a process belongs to. */
struct entity *grouping_new_entity(enum grouping grouping, const struct entity *process);
