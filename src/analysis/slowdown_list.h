/* The slowdowns of a whole recording, each with its suspects. */
#pragma once

#include "analysis/function_gains.h"
#include "analysis/new_processes.h"
#include "analysis/suspects.h"

enum { SLOWDOWNS_MAX = 256 };

struct slowdown_entry {
    const struct target *victim;
    const struct target *program; /* that of a task, if it is searched as a whole too; or NULL */
    enum slowdown_kind kind;
    int64_t start;
    int64_t end;
    int64_t interval; /* the length of its first one */
    bool without_onset;
    bool ongoing; /* at the newest snapshot that was searched */
    double lost;  /* the nanoseconds for which the victim would have run, but for the slowdown */
    struct change_of_level judged;
    struct change_of_level cpu;     /* in percent of one CPU */
    struct change_of_level wait;    /* likewise; not for SLOWDOWN_IPC */
    struct change_of_level running; /* in percent of the busy time; not for SLOWDOWN_IPC */
    struct cause cause;
    struct quota quota; /* for CAUSE_QUOTA; its `cgroup` is NULL if it is not known */
    size_t suspect_count;
    struct suspect suspects[SUSPECTS_MAX];
    struct function_gains gains; /* of the victim, against the time before */
    struct new_processes started;
};

/* All zeros is an empty list. */
struct slowdown_list {
    size_t length;
    struct slowdown_entry *items; /* only the SLOWDOWNS_MAX that lost most are kept */
    bool more;
    bool enough_data; /* some victim was busy in enough intervals to tell */
    struct suspect_search search;
};

/*
 * Adds the victim's slowdowns in the last SLOWDOWN_INTERVALS_MAX intervals, unless the list has
 * them already. `program` is as in an entry.
 */
void slowdown_list_search(struct slowdown_list *list, const struct target *victim,
                          const struct target *program, const struct model *model);
void slowdown_list_sort(struct slowdown_list *list);
void slowdown_list_free(struct slowdown_list *list);
