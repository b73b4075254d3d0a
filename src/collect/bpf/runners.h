/* Gathers who ran while each process waited, and names them, whether or not they are counted. */
#pragma once

#include "collect/bpf/process_table.h"

/* Set `table`, and zero the rest. */
struct runners {
    struct bpf_table *table;
    struct contention contention; /* of the current interval */
    struct map outsiders;         /* by PID, the entities of runners that the table lacks */

    /* The waits of the current drain. A runner is named only once the table has seen them all. */
    struct noted_wait {
        struct entity *waiter;
        const struct slice_sum *sum; /* NULL if the wait lasted from one drain to the next */
        unsigned cpu;
    } * waits;
    size_t length;
    size_t capacity;
};

/* Takes the runners of a sum. The waiter and the sum must stay valid until runners_end_drain. */
void runners_add(struct runners *runners, struct entity *waiter, const struct slice_sum *sum);

/* For a wait that lasted from one drain to the next: takes the task that had the CPU for longest.
 */
void runners_add_for_stuck(struct runners *runners, struct entity *waiter, unsigned cpu);

void runners_end_drain(struct runners *runners, struct slice_entry *entries, size_t length);

/* Moves the interval's pairs to the snapshot. */
void runners_end_interval(struct runners *runners, struct snapshot *snapshot);

/*
 * Lowers the pairs of each process in proportion, until they fit in its wait less its throttled
 * time. Those that run while a process is throttled take nothing from it. Needs the final rows.
 */
void runners_fit_to_waits(struct snapshot *snapshot, const struct run *run);

void runners_free(struct runners *runners);
