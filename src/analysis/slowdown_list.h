/* The slowdowns of a whole recording, each with its suspects. */
#pragma once

#include "analysis/function_gains.h"
#include "analysis/suspects.h"

enum { SLOWDOWNS_MAX = 20 };

struct slowdown_entry {
    const struct target *victim;
    enum slowdown_kind kind;
    int64_t start;
    int64_t end;
    bool without_onset;
    struct change_of_level judged;
    struct change_of_level wait;    /* in percent of one CPU; not for SLOWDOWN_IPC */
    struct change_of_level running; /* in percent of the busy time; likewise */
    struct cause cause;
    struct quota quota; /* for CAUSE_QUOTA; its `cgroup` is NULL if it is not known */
    size_t suspect_count;
    struct suspect suspects[SUSPECTS_MAX];
    struct function_gains gains; /* of the victim, against the time before */
};

/* All zeros is an empty list. */
struct slowdown_list {
    size_t length;
    struct slowdown_entry items[SLOWDOWNS_MAX]; /* only the longest are kept */
    bool more;
    struct suspect_search search;
};

/* Adds the victim's slowdowns in the last SLOWDOWN_INTERVALS_MAX intervals, unless the list has
 * them already. */
void slowdown_list_search(struct slowdown_list *list, const struct target *victim,
                          const struct model *model);
void slowdown_list_sort(struct slowdown_list *list);
void slowdown_list_free(struct slowdown_list *list);
