#include "system/name_lookup.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "system/container_names.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/capabilities.h"
#include "util/clock.h"
#include "util/hash_map.h"
#include "util/slow_lookup.h"
#include "util/text.h"

enum { WORKERS_MIN = 2, WORKERS_MAX = 32, DESCRIPTORS_PER_WORKER = 32 };

/* The longest wait for one command line, and for all of them before the first snapshot. */
#define AWAIT_TIMEOUT (50 * MILLISECOND)
#define AWAIT_AT_START SECOND

/* A process this young may still be about to exec, or to set its first title. */
#define YOUNG_AGE (5 * SECOND)

/* The key of the lookup is a uid. */
struct user_lookup {
    struct slow_lookup head;
    char *text; /* the result, or NULL if nothing was found */
};

/* The names that are known for one of the engine's entities. */
struct entry {
    struct entity *entity;
    struct entity *named; /* its copy with names, from the last snapshot that had it */
    uint64_t generation;  /* the generation of that snapshot */
    struct cmdline cmdline;
    bool named_is_current; /* `named` has the user's name, and this command line */
    bool has_cmdline;      /* when last asked for, the process was alive and no kernel thread */
    struct cmdline_lookup *pending;
    struct container *container; /* NULL outside a container */
    bool outdated;               /* the command line was requested again while `pending` ran */
};

struct name_lookup {
    const char *proc_root;
    struct program_rules *rules;
    size_t workers_max;
    struct lookup_pool *user_pool;
    struct lookup_pool *cmdline_pool;
    struct container_names *containers;
    struct map users;     /* lookups, by uid */
    struct map by_entity; /* entries, by the address of their entity */
    struct list entries;
    size_t swept_length; /* the number of entries after the last sweep */
    uint64_t generation; /* counts the snapshots */
    int64_t wait_left;   /* of the time that name_lookup_await may take in this interval */
    int64_t wait_kept;
};

static void look_up_user(struct slow_lookup *head)
{
    char storage[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r((uid_t)head->key, &entry, storage, sizeof storage, &found);
    ((struct user_lookup *)head)->text = found ? xstrdup(found->pw_name) : NULL;
}

static void destroy_lookup(struct slow_lookup *head)
{
    free(((struct user_lookup *)head)->text);
    free(head);
}

/* Each of these holds two descriptors, and only a user's stuck home folder needs another one. */
static size_t container_workers(const struct name_lookup *names)
{
    return names->workers_max / 2;
}

struct name_lookup *name_lookup_new(const char *proc_root, struct program_rules *rules)
{
    struct name_lookup *names = xcalloc(1, sizeof *names);
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    names->proc_root = proc_root;
    names->rules = rules ? program_rules_retain(rules) : program_rules_new();
    names->wait_left = AWAIT_AT_START;
    names->workers_max = (size_t)MIN(
        MAX(descriptors.rlim_cur / DESCRIPTORS_PER_WORKER, (rlim_t)WORKERS_MIN), WORKERS_MAX);
    names->user_pool = lookup_pool_new(names->workers_max, 0);
    /* Under hidepid, reading other users' command lines needs CAP_SYS_PTRACE. */
    names->cmdline_pool = lookup_pool_new(names->workers_max, CAPABILITY_BIT(CAP_SYS_PTRACE));
    names->containers = container_names_new(container_workers(names));
    return names;
}

static void free_entry(struct name_lookup *names, struct entry *entry)
{
    map_remove(&names->by_entity, (uintptr_t)entry->entity);
    lookup_release(names->cmdline_pool, (struct slow_lookup *)entry->pending);
    container_names_release(names->containers, entry->container);
    entity_release(entry->entity);
    entity_release(entry->named);
    cmdline_free(&entry->cmdline);
    free(entry);
}

void name_lookup_free(struct name_lookup *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < names->entries.length; i++)
        free_entry(names, names->entries.items[i]);
    for (size_t i = 0; i < names->users.capacity; i++)
        lookup_release(names->user_pool, names->users.slots[i].value);
    list_free(&names->entries);
    map_free(&names->by_entity, NULL);
    map_free(&names->users, NULL);
    lookup_pool_free(names->user_pool);
    lookup_pool_free(names->cmdline_pool);
    container_names_free(names->containers);
    program_rules_release(names->rules);
    free(names);
}

struct program_rules *name_lookup_rules(const struct name_lookup *names)
{
    return names->rules;
}

size_t name_lookup_descriptors(const struct name_lookup *names)
{
    return 2 * (names->workers_max + container_workers(names));
}

uint64_t name_lookup_capabilities(const struct name_lookup *names)
{
    return container_names_capabilities(names->containers);
}

static struct entry *entry_of(struct name_lookup *names, struct entity *entity)
{
    struct entry *entry = map_get(&names->by_entity, (uintptr_t)entity);
    if (entry)
        return entry;
    entry = xcalloc(1, sizeof *entry);
    list_add(&names->entries, entry);
    entry->entity = entity_retain(entity);
    map_put(&names->by_entity, (uintptr_t)entity, entry);
    if (*entity->container && !entity->process)
        entry->container = container_names_retain(names->containers, entity->cgroup);
    return entry;
}

/* Frees the entries of entities that the engine no longer holds. */
static void sweep(struct name_lookup *names)
{
    size_t kept = 0;
    for (size_t i = 0; i < names->entries.length; i++) {
        struct entry *entry = names->entries.items[i];
        if (entity_is_shared(entry->entity))
            names->entries.items[kept++] = entry;
        else
            free_entry(names, entry);
    }
    names->swept_length = names->entries.length = kept;
}

/* If the queue is full, the next request for that process tries again. */
static void request_cmdline(struct name_lookup *names, struct entry *entry)
{
    entry->outdated = entry->pending && entry->pending->head.state != LOOKUP_QUEUED;
    if (!entry->pending)
        entry->pending = cmdline_lookup_submit(names->cmdline_pool, names->proc_root, names->rules,
                                               entry->entity, entry->cmdline.hash);
}

/* An exiting process has no command line, so an empty answer leaves the old one. */
static void collect_cmdline(struct name_lookup *names, struct entry *entry)
{
    struct cmdline_lookup *lookup = entry->pending;
    if (!lookup || !lookup_is_done(&lookup->head))
        return;
    if (lookup->found.text) {
        lookup->found.is_title |= entry->cmdline.hash != 0;
        cmdline_free(&entry->cmdline);
        entry->cmdline = lookup->found;
        lookup->found = (struct cmdline){0};
        entry->named_is_current = false;
    }
    lookup_release(names->cmdline_pool, &lookup->head);
    entry->pending = NULL;
    if (entry->outdated)
        request_cmdline(names, entry);
}

static void request_user(struct name_lookup *names, uid_t uid)
{
    if (map_get(&names->users, uid))
        return;
    struct user_lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct user_lookup){{look_up_user, destroy_lookup, .key = uid}, NULL};
    if (lookup_submit(names->user_pool, &lookup->head))
        map_put(&names->users, uid, lookup);
}

void name_lookup_request(struct name_lookup *names, struct entity *entity,
                         const struct entity *previous, bool alive)
{
    struct entry *entry = entry_of(names, entity);
    struct entry *old = previous ? map_get(&names->by_entity, (uintptr_t)previous) : NULL;
    request_user(names, entity->uid);
    container_names_get(names->containers, entry->container);
    if (old)
        collect_cmdline(names, old);
    /* After an exec, the old command line would be wrong. */
    if (old && !entry->cmdline.text && strcmp(entity->name, previous->name) == 0)
        entry->cmdline = cmdline_copy(&old->cmdline);
    entry->has_cmdline = alive;
    entry->named_is_current = false;
    if (alive)
        request_cmdline(names, entry);
}

void name_lookup_note_exec(struct name_lookup *names, const struct entity *process)
{
    struct entry *entry = map_get(&names->by_entity, (uintptr_t)process);
    if (!entry)
        return;
    collect_cmdline(names, entry);
    lookup_release(names->cmdline_pool, (struct slow_lookup *)entry->pending);
    free(entry->cmdline.program);
    entry->pending = NULL;
    entry->named_is_current = false;
    entry->cmdline = (struct cmdline){.text = entry->cmdline.text};
}

const char *name_lookup_program(struct name_lookup *names, const struct entity *process)
{
    struct entry *entry = map_get(&names->by_entity, (uintptr_t)process);
    if (entry)
        collect_cmdline(names, entry);
    return entry ? entry->cmdline.program : NULL;
}

void name_lookup_await(struct name_lookup *names, const struct entity *process)
{
    bool known = name_lookup_program(names, process);
    const struct entry *entry = map_get(&names->by_entity, (uintptr_t)process);
    /* The last of the time is for the processes that have no name at all. */
    int64_t timeout = MIN(names->wait_left - (known ? names->wait_kept : 0), AWAIT_TIMEOUT);
    if (!entry || !entry->pending || timeout <= 0)
        return;
    int64_t start = clock_read(CLOCK_MONOTONIC);
    lookup_pool_wait(names->cmdline_pool, start + timeout);
    names->wait_left -= clock_read(CLOCK_MONOTONIC) - start;
}

const struct entity *name_lookup_latest(const struct name_lookup *names,
                                        const struct entity *process)
{
    const struct entry *entry = map_get(&names->by_entity, (uintptr_t)process);
    return entry && entry->named ? entry->named : process;
}

void name_lookup_restrict(struct name_lookup *names, uint64_t capabilities)
{
    lookup_pool_restrict(names->cmdline_pool, capabilities);
}

void name_lookup_start(struct name_lookup *names)
{
    enum { SWEEP_MIN = 256 };
    if (names->entries.length > 2 * names->swept_length + SWEEP_MIN)
        sweep(names);
    lookup_pool_start(names->cmdline_pool);
    lookup_pool_start(names->user_pool);
    container_names_start(names->containers);
}

/* `parent` is the named copy of the parent process, or for a thread of its own process. */
static void update_copy(struct name_lookup *names, struct entry *entry, struct entity *parent)
{
    const struct entity *entity = entry->entity;
    if (entity->process) {
        entity_update_thread(&entry->named, parent, entity->id, entity->tid, entity->start_time,
                             entity->name);
        return;
    }
    collect_cmdline(names, entry);
    const char *container = container_names_get(names->containers, entry->container);
    if (entry->named_is_current && entry->named->parent == parent &&
        (!entry->container || (container && strcmp(container, entry->named->container) == 0)))
        return;
    struct entity copy = entity_fields(entity);
    const struct user_lookup *user = map_get(&names->users, copy.uid);
    char uid[16];
    entry->named_is_current = user && lookup_is_done(&user->head);
    copy.user = entry->named_is_current ? user->text : NULL;
    if (!copy.user) {
        text_format(uid, sizeof uid, "%u", copy.uid);
        copy.user = uid;
    }
    copy.cmdline = entry->cmdline.text ? entry->cmdline.text : "";
    copy.program = entry->cmdline.program ? entry->cmdline.program : copy.program;
    copy.container = container;
    copy.parent = parent;
    if (entry->named && entity_matches(entry->named, &copy))
        return;
    entity_release(entry->named);
    entry->named = entity_new_process(&copy);
}

/* Returns the copy of an entity that has the names. The copies of its ancestors are made first. */
static struct entity *named_copy(struct name_lookup *names, struct entity *entity)
{
    struct entry *ancestry[ANCESTORS_MAX + 2];
    size_t length = 0;
    struct entity *copy = NULL;
    for (; entity && !copy; entity = entity->process ? entity->process : entity->parent) {
        struct entry *entry = entry_of(names, entity);
        if (entry->generation == names->generation)
            copy = entry->named;
        else
            ancestry[length++] = entry;
    }
    while (length > 0) {
        struct entry *entry = ancestry[--length];
        update_copy(names, entry, copy);
        entry->generation = names->generation;
        copy = entry->named;
    }
    return copy;
}

static void fill_in_entity(struct name_lookup *names, struct entity **entity)
{
    struct entity *copy = named_copy(names, *entity);
    entity_release(*entity);
    *entity = entity_retain(copy);
}

static void fill_in_rows(struct name_lookup *names, const struct rows *rows)
{
    for (size_t i = 0; i < rows->length; i++)
        fill_in_entity(names, &rows_at(rows, i)->entity);
}

void name_lookup_follow_titles(struct name_lookup *names, const struct snapshot *snapshot,
                               enum title_detail titles)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct entry *entry = map_get(&names->by_entity, (uintptr_t)row->entity);
        if (!entry || !entry->has_cmdline || row->exited)
            continue;
        collect_cmdline(names, entry);
        if (!entry->pending &&
            (titles == TITLES_OF_ALL || snapshot->time - row->entity->start_time < YOUNG_AGE ||
             (titles == TITLES_OF_TITLED && entry->cmdline.is_title)))
            request_cmdline(names, entry);
    }
}

static void wait_for_lookups(struct name_lookup *names, int64_t timeout)
{
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + timeout;
    name_lookup_start(names);
    /* A directory server that hangs must leave time for the command lines. */
    lookup_pool_wait(names->user_pool, deadline - timeout / 2);
    container_names_wait(names->containers, deadline - timeout / 4);
    lookup_pool_wait(names->cmdline_pool, deadline);
    names->generation++;
}

const struct entity *name_lookup_now(struct name_lookup *names, struct entity *process,
                                     bool *timed_out)
{
    name_lookup_request(names, process, NULL, true);
    wait_for_lookups(names, AWAIT_TIMEOUT);
    const struct entity *named = named_copy(names, process);
    const struct entry *entry = entry_of(names, process);
    *timed_out = entry->pending && !entry->cmdline.program;
    return named;
}

void name_lookup_fill_in(struct name_lookup *names, struct snapshot *snapshot, int64_t timeout)
{
    enum { SWEEP_PERIOD = 16 };
    if (names->generation % SWEEP_PERIOD == 0)
        sweep(names);
    wait_for_lookups(names, timeout);
    names->wait_left = timeout;
    names->wait_kept = timeout / 2;
    for (; snapshot; snapshot = snapshot->idle) {
        fill_in_rows(names, &snapshot->processes);
        fill_in_rows(names, &snapshot->threads);
        fill_in_rows(names, &snapshot->parts);
        fill_in_rows(names, &snapshot->departed);
        for (size_t i = 0; i < snapshot->contention.length; i++) {
            fill_in_entity(names, &snapshot->contention.pairs[i].waiter);
            fill_in_entity(names, &snapshot->contention.pairs[i].runner);
        }
    }
}
