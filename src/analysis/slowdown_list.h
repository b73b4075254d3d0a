/* Each time that a target slowed down in a recording, with the suspects. */
#pragma once

#include "analysis/suspects.h"

enum { SLOWDOWNS_MAX = 20 };

struct slowdown_entry {
    const struct target *victim;
    enum slowdown_kind kind;
    int64_t start;
    int64_t end;
    struct value usual;
    struct value during;
    size_t suspect_count;
    struct suspect suspects[SUSPECTS_MAX];
};

/* All zeros is none. */
struct slowdown_list {
    size_t length;
    struct slowdown_entry items[SLOWDOWNS_MAX]; /* the longest, in the order of time once sorted */
    bool more;
    struct suspect_search search;
};

/* Adds those in the model's ring that it does not have yet. Returns false without memory. */
bool slowdown_list_search(struct slowdown_list *falls, const struct target *victim,
                          const struct model *model);
void slowdown_list_sort(struct slowdown_list *falls);
void slowdown_list_free(struct slowdown_list *falls);
