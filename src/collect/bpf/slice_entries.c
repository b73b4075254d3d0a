#include "collect/bpf/slice_entries.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/macros.h"

/* Has all that a comparison reads, since the sums together are too large for the CPU's caches. */
struct sort_key {
    uint64_t process_start;
    uint64_t last;
    struct slice_entry entry;
};

static int oldest_first(const void *left, const void *right)
{
    const struct sort_key *a = left;
    const struct sort_key *b = right;
    int order = COMPARE(a->process_start, b->process_start);
    return order != 0 ? order : COMPARE(a->last, b->last);
}

static void sort(struct slice_entry *entries, size_t length)
{
    struct sort_key *keys = xreallocarray(NULL, length + 1, sizeof *keys);
    for (size_t i = 0; i < length; i++)
        keys[i] =
            (struct sort_key){entries[i].sum->process_start, entries[i].sum->last, entries[i]};
    qsort(keys, length, sizeof *keys, oldest_first);
    for (size_t i = 0; i < length; i++)
        entries[i] = keys[i].entry;
    free(keys);
}

/* A thread's slices on several CPUs interleave, so only all its sums together give its wait. */
void slice_entries_order(struct slice_entry *entries, size_t length)
{
    struct map newest = {0};
    sort(entries, length);
    map_reserve(&newest, length);
    for (struct slice_entry *entry = entries; entry < entries + length; entry++) {
        uint64_t thread = hash_mix(entry->key->token, entry->key->tid);
        struct slice_entry *older = map_get(&newest, thread);
        map_put(&newest, thread, entry);
        entry->newest = true;
        entry->wait_first = entry->sum->wait_first;
        entry->wait_seen = entry->sum->wait;
        if (!older)
            continue;
        older->newest = false;
        entry->wait_first = MIN(entry->wait_first, older->wait_first);
        entry->wait_seen += older->wait_seen;
    }
    map_free(&newest, NULL);
}
