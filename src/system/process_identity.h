/* Makes the entities of tasks for both process tables: id, name, user, parent and cgroup. */
#pragma once

#include "system/name_lookup.h"
#include "system/process_scope.h"

/* Longer cgroup paths are cut. */
enum { IDENTITY_TEXT_SIZE = 4096 };

enum { MATCHED_COMMANDS_MAX = 16 };

/* A command line or a cgroup can change without notice, so they are read again after this time. */
#define IDENTITY_LIFETIME (5 * SECOND)

struct identity_reader {
    struct procfs *proc;
    int64_t boot_time; /* since the epoch; taken once, so that start times survive a clock jump */
    const struct scope *scope;
    struct name_lookup *names;
    uint64_t last_id;

    /* Hashes of the last commands whose programs matched --name. */
    uint64_t matched_commands[MATCHED_COMMANDS_MAX];
    size_t matched_count;

    /* A process that may match --name was left out, for lack of its program. The caller clears
     * this. */
    bool in_doubt;
};

void identity_init(struct identity_reader *identity, struct procfs *proc, const struct scope *scope,
                   struct name_lookup *names);

/* An id that no other task of this run has. A main thread shares the id of its process. */
static inline uint64_t identity_new_id(struct identity_reader *identity)
{
    return ++identity->last_id;
}

/*
 * Reads a process's cgroup into `text`, and returns its path, which is empty if unknown. Unless
 * `cpu_cgroup` is NULL, it gets the entity's field of that name, and needs as much room as `text`.
 */
const char *identity_read_cgroup(const struct identity_reader *identity, pid_t pid,
                                 char text[IDENTITY_TEXT_SIZE], char *cpu_cgroup);

/*
 * Returns an entity with the ids, name, cgroup and parent of `now`, which is `previous`, retained,
 * if none of them has changed. The user's name and the command line are left to
 * name_lookup_request. With --name, this waits briefly for the program, to decide on `outside`.
 */
struct entity *identity_make_entity(struct identity_reader *identity, struct entity now,
                                    struct entity *previous, bool alive);

/*
 * Returns the entity of a process as it is now, which is `previous`, retained, if nothing has
 * changed. What can no longer be read is kept from `previous`. `known_parent` is the entity that
 * the caller has for the parent's PID. Either may be NULL.
 */
struct entity *identity_of_process(struct identity_reader *identity, uint64_t id, pid_t pid,
                                   uid_t uid, const struct procfs_stat *stat,
                                   struct entity *previous, struct entity *known_parent);

/* Whether a program that was found since would change the `outside` of a process. */
bool identity_is_outdated(const struct identity_reader *identity, const struct entity *process);

/* Updates and returns `*thread`. `start` is since boot. A main thread has its process's name. */
struct entity *identity_update_thread(const struct identity_reader *identity,
                                      struct entity **thread, struct entity *process, uint64_t id,
                                      pid_t tid, int64_t start, const char *name);

/*
 * Returns the parent of a process that started at `start`, retained, or NULL if it has none. That
 * is `known`, unless it is NULL or younger than the process; then the parent is read from /proc.
 * `previous` is the process's last entity, or NULL.
 */
struct entity *identity_of_parent(struct identity_reader *identity, pid_t ppid, int64_t start,
                                  struct entity *known, const struct entity *previous);

/* Picks the path from the text of /proc/PID/cgroup, which it changes. A path in scope wins. */
const char *identity_parse_cgroup(char *text, const struct scope *scope);
