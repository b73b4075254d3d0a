/* Who ran on a CPU while a process waited for that CPU, in one interval. */
#pragma once

#include "data/entity.h"

/* The most pairs of one interval. The shortest waits are left out. */
enum { CONTENTION_PAIRS_MAX = 256 };

struct contention_pair {
    struct entity *waiter; /* a process, or a part of one, that has a row */
    struct entity *runner; /* a process, which need not be counted, and may be the waiter itself */
    uint64_t time;         /* summed over the waiter's threads, and without throttled time */
};

/* All zeros stands for an interval in which this was not measured. */
struct contention {
    bool measured;
    size_t length;
    size_t capacity;
    struct contention_pair *pairs;
};

/* Appends a pair, with references of its own. */
void contention_add(struct contention *contention, struct entity *waiter, struct entity *runner,
                    uint64_t time);

/* Adds up the pairs of the same two entities, and keeps the CONTENTION_PAIRS_MAX longest. */
void contention_merge(struct contention *contention);

struct contention contention_copy(const struct contention *contention);
size_t contention_bytes(const struct contention *contention);
void contention_free(struct contention *contention);
