#include "data/contention.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/macros.h"

void contention_add(struct contention *contention, struct entity *waiter, struct entity *runner,
                    uint64_t time)
{
    contention->pairs = array_reserve(contention->pairs, &contention->capacity,
                                      contention->length + 1, sizeof *contention->pairs);
    contention->pairs[contention->length++] =
        (struct contention_pair){entity_retain(waiter), entity_retain(runner), time};
}

static void release_pair(const struct contention_pair *pair)
{
    entity_release(pair->waiter);
    entity_release(pair->runner);
}

static int by_entities(const void *left, const void *right)
{
    const struct contention_pair *a = left;
    const struct contention_pair *b = right;
    int order = COMPARE((uintptr_t)a->waiter, (uintptr_t)b->waiter);
    return order != 0 ? order : COMPARE((uintptr_t)a->runner, (uintptr_t)b->runner);
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE(((const struct contention_pair *)b)->time,
                   ((const struct contention_pair *)a)->time);
}

void contention_merge(struct contention *contention)
{
    struct contention_pair *pairs = contention->pairs;
    if (contention->length == 0)
        return;
    qsort(pairs, contention->length, sizeof *pairs, by_entities);
    size_t kept = 1;
    for (size_t i = 1; i < contention->length; i++) {
        if (by_entities(&pairs[kept - 1], &pairs[i]) != 0) {
            pairs[kept++] = pairs[i];
        } else {
            pairs[kept - 1].time += pairs[i].time;
            release_pair(&pairs[i]);
        }
    }
    qsort(pairs, kept, sizeof *pairs, longest_first);
    for (; kept > CONTENTION_PAIRS_MAX; kept--)
        release_pair(&pairs[kept - 1]);
    contention->pairs = xreallocarray(pairs, kept, sizeof *pairs);
    contention->length = contention->capacity = kept;
}

struct contention contention_copy(const struct contention *contention)
{
    struct contention copy = {.measured = contention->measured};
    for (size_t i = 0; i < contention->length; i++) {
        const struct contention_pair *pair = &contention->pairs[i];
        contention_add(&copy, pair->waiter, pair->runner, pair->time);
    }
    return copy;
}

/* A runner that is counted is charged with its row. */
size_t contention_bytes(const struct contention *contention)
{
    size_t bytes = contention->capacity * sizeof *contention->pairs;
    for (size_t i = 0; i < contention->length; i++)
        bytes += contention->pairs[i].runner->outside ? contention->pairs[i].runner->bytes : 0;
    return bytes;
}

void contention_free(struct contention *contention)
{
    for (size_t i = 0; i < contention->length; i++)
        release_pair(&contention->pairs[i]);
    free(contention->pairs);
    *contention = (struct contention){0};
}
