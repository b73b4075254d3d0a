/*
 * What a row is about: a process, a thread, a CPU, a group of processes, or a function. An entity
 * never changes, so snapshots and threads share it by counting references.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/array.h"

/* The most ancestors that a process keeps. */
enum { ANCESTORS_MAX = 64 };

/* The group of the processes that are known to be outside any container. */
#define HOST_GROUP_NAME "[host]"

/* Processes and threads are both called tasks, as in the kernel. */
enum entity_kind { ENTITY_PROCESS, ENTITY_THREAD, ENTITY_CPU, ENTITY_GROUP, ENTITY_FUNCTION };

struct entity {
    enum entity_kind kind;

    /*
     * Unique among the entities of one grouping. A task's id stands for its PID together with its
     * start time: a reused PID gets a new id, and a renamed task keeps its id. A process has the
     * id of its main thread.
     */
    uint64_t id;

    /* The labels. Texts are untrusted bytes, and are empty where they do not apply, never NULL. */
    const char *name;
    const char *cmdline; /* collectors leave this and `user` empty: see system/name_lookup.h */
    const char *user;
    const char *cgroup;
    const char *unit; /* the short name of the cgroup */
    uid_t uid;        /* -1 where it does not apply */

    /*
     * What people call the process, and its container. A new process that is given NULL or an empty
     * text gets its program from its `name`, and the short id in its cgroup as its container.
     */
    const char *program;
    const char *container;
    const char *cgroup_title; /* `unit` for people: with the container's name in place of its id */

    const char *object; /* only for ENTITY_FUNCTION: the file of its code, without the folder */
    unsigned cpu;       /* only for ENTITY_CPU */

    /* Only for tasks. */
    pid_t pid;
    pid_t tid;
    pid_t ppid;
    bool outside;       /* the run does not count this task, so it can run and have no row */
    int64_t start_time; /* since the epoch */
    /* Its path in the cpu controller's hierarchy of version 1, or empty. It is not recorded. */
    const char *cpu_cgroup;
    struct entity *process; /* a thread's process, whose labels it shares but for the name */

    /*
     * A process's parent, as it was when this entity was made, or NULL. So a snapshot knows the
     * ancestors of its rows, even those that did not run. A parent outside the run has the id 0.
     */
    struct entity *parent;

    /* Private. */
    uint64_t name_hash;
    uint64_t cgroup_hash;
    uint64_t program_hash;
    uint64_t container_hash;
    bool has_own_program;   /* it is not the one that follows from the name */
    bool has_own_container; /* it is not the short id in the cgroup */
    unsigned ancestors;
    atomic_uint references;
    uint32_t bytes;
    uint32_t shared_bytes; /* of the texts that it takes from its parent */
};

/* The labels by which processes can be grouped. */
enum label {
    LABEL_COMMAND,
    LABEL_CMDLINE,
    LABEL_UID,
    LABEL_USER,
    LABEL_CGROUP,
    LABEL_UNIT,
    LABEL_PROGRAM,
    LABEL_CONTAINER,
};

/* The name of a label's field in JSON and CSV. */
const char *label_name(enum label label);

/* The text of a label. Returns NULL for LABEL_UID, which is a number. */
const char *entity_label(const struct entity *entity, enum label label);

/* A number that is the same for entities with the same value of a label that a grouping has as key.
 */
static inline uint64_t entity_label_hash(const struct entity *entity, enum label label)
{
    return label == LABEL_PROGRAM     ? entity->program_hash
           : label == LABEL_COMMAND   ? entity->name_hash
           : label == LABEL_CGROUP    ? entity->cgroup_hash
           : label == LABEL_CONTAINER ? entity->container_hash
                                      : (uint64_t)entity->uid + 1;
}

/* The public fields of an entity. A plain copy would read the count that other threads change. */
struct entity entity_fields(const struct entity *entity);

/* Whether a process's program or container is more than what its name and cgroup say. */
static inline bool entity_has_own_names(const struct entity *process)
{
    return process->has_own_program || process->has_own_container;
}

/* A process with the ids, labels and parent of `from`. */
struct entity *entity_new_process(const struct entity *from);

struct entity *entity_new_cpu(unsigned cpu);

static inline uint64_t entity_cpu_id(unsigned cpu)
{
    return (uint64_t)cpu + 1;
}

/* Functions that have the same name and object have the same id, in every run. */
struct entity *entity_new_function(const char *name, const char *object);

/* A group that has two of the labels of `member`, and is named by the second. */
struct entity *entity_new_group(uint64_t id, const struct entity *member, enum label key,
                                enum label title);

/* Replaces `*thread`, which may be NULL, unless it has this process and name. Returns `*thread`. */
struct entity *entity_update_thread(struct entity **thread, struct entity *process, uint64_t id,
                                    pid_t tid, int64_t start_time, const char *name);

static inline bool entity_is_task(const struct entity *entity)
{
    return entity->kind == ENTITY_PROCESS || entity->kind == ENTITY_THREAD;
}

/* The process of a thread. Any other entity is returned as it is. */
static inline const struct entity *entity_process(const struct entity *entity)
{
    return entity->process ? entity->process : entity;
}

/* The name for people: the program of a process, and the `name` of anything else. */
static inline const char *entity_title(const struct entity *entity)
{
    return entity->kind == ENTITY_PROCESS ? entity->program : entity->name;
}

/* Whether a process is `ancestor`, or one of its descendants. */
bool entity_descends(const struct entity *process, const struct entity *ancestor);

/* Orders the parts of processes: by id, then by a hash of the name, program, user and cgroup. */
uint64_t entity_part_key(const struct entity *process);

struct entity *entity_retain(struct entity *entity);
void entity_release(struct entity *entity);

/* entity_release, in the form that map_free takes. */
void entity_release_value(void *entity);

/* Releases each entity of a list, and frees the list. */
void entities_release(struct list *entities);

/* Whether anything but the caller holds a reference. */
static inline bool entity_is_shared(const struct entity *entity)
{
    return entity->references > 1;
}

/* Whether a task has the ids, labels and parent that a new one would get from `fields`. */
bool entity_matches(const struct entity *task, const struct entity *fields);
