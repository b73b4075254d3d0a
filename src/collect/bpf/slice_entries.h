/* Puts the entries that were drained from the BPF map in order, and links those of each thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "collect/bpf/slice.h"

struct slice_entry {
    const struct slice_key *key;
    const struct slice_sum *sum;
    int64_t last_move; /* since boot; the process has not moved between cgroups after this */

    bool newest; /* of its thread's entries in this drain; if so, the next two cover them all */
    uint64_t wait_first; /* the thread's total wait before its first slice */
    uint64_t wait_seen;  /* the wait that was seen just before the slices */
};

/*
 * Fills in the last three fields. Parents then come before their children, and each process's
 * oldest entry comes first.
 */
void slice_entries_order(struct slice_entry *entries, size_t length);
