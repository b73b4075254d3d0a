#include "system/container_names.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/container_files.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/clock.h"
#include "util/hash_map.h"
#include "util/slow_lookup.h"
#include "util/text.h"

#define RETRY_DELAY_MIN (50 * MILLISECOND)
#define RETRY_DELAY_MAX (30 * SECOND)

struct container {
    char id[CONTAINER_ID_LENGTH + 1];
    uid_t owner;
    char *name; /* NULL while unknown */
    size_t references;
    int64_t next_try; /* INT64_MAX while a batch has it */
    int64_t retry_delay;
};

/* Containers of one owner, which is the key of the lookup. They share the reading of each file. */
struct batch {
    struct slow_lookup head;
    struct container_query *queries;
    size_t length;
    size_t capacity;
    int64_t start_time;
};

struct container_names {
    struct lookup_pool *pool;
    struct map containers;
    struct list waiting;   /* batches that still grow */
    struct list submitted; /* batches that the pool has */
};

struct container_names *container_names_new(size_t workers_max)
{
    struct container_names *names = xcalloc(1, sizeof *names);
    names->pool = lookup_pool_new(workers_max, CAPABILITY_BIT(CAP_DAC_READ_SEARCH));
    return names;
}

static void run_batch(struct slow_lookup *head)
{
    struct batch *batch = (struct batch *)head;
    container_files_read((uid_t)head->key, batch->queries, batch->length);
}

static void destroy_batch(struct slow_lookup *head)
{
    free(((struct batch *)head)->queries);
    free(head);
}

void container_names_free(struct container_names *names)
{
    for (size_t i = 0; i < names->waiting.length; i++)
        destroy_batch(names->waiting.items[i]);
    for (size_t i = 0; i < names->submitted.length; i++)
        lookup_release(names->pool, names->submitted.items[i]);
    list_free(&names->waiting);
    list_free(&names->submitted);
    map_free(&names->containers, NULL);
    lookup_pool_free(names->pool);
    free(names);
}

static uint64_t key_of(uid_t owner, const char *id)
{
    return hash_mix(text_hash(id), owner);
}

/* A user chooses the ids in their own cgroups, and so could match the key of another container. */
static struct container *find(const struct container_names *names, uid_t owner, const char *id)
{
    struct container *container = map_get(&names->containers, key_of(owner, id));
    return container && container->owner == owner && strcmp(container->id, id) == 0 ? container
                                                                                    : NULL;
}

struct container *container_names_retain(struct container_names *names, const char *cgroup)
{
    const char *start = cgroup_container_id(cgroup);
    if (!start)
        return NULL;
    struct container fresh = {.owner = cgroup_owner(cgroup), .retry_delay = RETRY_DELAY_MIN};
    memcpy(fresh.id, start, CONTAINER_ID_LENGTH);
    uint64_t key = key_of(fresh.owner, fresh.id);
    if (!map_get(&names->containers, key))
        map_put(&names->containers, key, memcpy(xmalloc(sizeof fresh), &fresh, sizeof fresh));
    struct container *container = find(names, fresh.owner, fresh.id);
    if (container)
        container->references++;
    return container;
}

void container_names_release(struct container_names *names, struct container *container)
{
    if (!container || --container->references > 0)
        return;
    map_remove(&names->containers, key_of(container->owner, container->id));
    free(container->name);
    free(container);
}

static struct batch *waiting_batch(struct container_names *names, uid_t owner)
{
    for (size_t i = 0; i < names->waiting.length; i++)
        if (((struct batch *)names->waiting.items[i])->head.key == owner)
            return names->waiting.items[i];
    struct batch *batch = xmalloc(sizeof *batch);
    *batch = (struct batch){.head = {run_batch, destroy_batch, .key = owner}};
    list_add(&names->waiting, batch);
    return batch;
}

const char *container_names_get(struct container_names *names, struct container *container)
{
    if (!container)
        return NULL;
    if (container->name || clock_read(CLOCK_MONOTONIC) < container->next_try)
        return container->name;
    struct batch *batch = waiting_batch(names, container->owner);
    batch->queries =
        array_reserve(batch->queries, &batch->capacity, batch->length + 1, sizeof *batch->queries);
    struct container_query *query = &batch->queries[batch->length++];
    memcpy(query->id, container->id, sizeof query->id);
    query->name[0] = '\0';
    container->next_try = INT64_MAX;
    return NULL;
}

/* Even root needs a capability to enter the home of a user who has rootless containers. */
uint64_t container_names_capabilities(const struct container_names *names)
{
    for (size_t i = 0; i < names->containers.capacity; i++) {
        const struct container *container = names->containers.slots[i].value;
        if (container && container->owner != geteuid())
            return CAPABILITY_BIT(CAP_DAC_READ_SEARCH);
    }
    return 0;
}

void container_names_start(struct container_names *names)
{
    /* A batch that the pool has no room for waits, since a refusal would destroy it. */
    while (names->waiting.length > 0 && names->submitted.length < LOOKUP_QUEUE_MAX) {
        struct batch *batch = names->waiting.items[--names->waiting.length];
        batch->start_time = clock_read(CLOCK_MONOTONIC);
        if (lookup_submit(names->pool, &batch->head))
            list_add(&names->submitted, batch);
    }
    lookup_pool_start(names->pool);
}

static void take_names(struct container_names *names, const struct batch *batch, bool retry)
{
    for (size_t i = 0; i < batch->length; i++) {
        const struct container_query *query = &batch->queries[i];
        struct container *container = find(names, (uid_t)batch->head.key, query->id);
        if (!container || container->name)
            continue;
        container->name = *query->name ? xstrdup(query->name) : NULL;
        container->next_try = batch->start_time + container->retry_delay;
        container->retry_delay = MIN(2 * container->retry_delay, RETRY_DELAY_MAX);
        if (retry)
            container_names_get(names, container);
    }
}

static void take_finished(struct container_names *names, bool retry)
{
    struct list *submitted = &names->submitted;
    for (size_t i = submitted->length; i-- > 0;) {
        struct batch *batch = submitted->items[i];
        if (!lookup_is_done(&batch->head))
            continue;
        take_names(names, batch, retry);
        submitted->items[i] = submitted->items[--submitted->length];
        lookup_release(names->pool, &batch->head);
    }
}

/*
 * The kubelet makes its link just after the container has started, which is too late for the first
 * search. So a search that failed earlier in the interval is repeated at its end.
 */
void container_names_wait(struct container_names *names, int64_t deadline)
{
    take_finished(names, true);
    container_names_start(names);
    lookup_pool_wait(names->pool, deadline);
    take_finished(names, false);
}
