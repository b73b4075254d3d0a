/* Each time that a subject slowed down in a recording, with the suspects. */
#pragma once

#include "analysis/suspects.h"

enum { FALLS_MAX = 20 };

struct fall {
    const struct subject *victim;
    enum symptom_kind kind;
    int64_t start;
    int64_t end;
    struct value usual;
    struct value during;
    size_t suspect_count;
    struct suspect suspects[SUSPECTS_MAX];
};

/* All zeros is none. */
struct falls {
    size_t length;
    struct fall items[FALLS_MAX]; /* the longest, in the order of time once sorted */
    bool more;
    struct inquiry inquiry;
};

/* Adds those in the model's ring that it does not have yet. Returns false without memory. */
bool falls_search(struct falls *falls, const struct subject *victim, const struct model *model);
void falls_sort(struct falls *falls);
void falls_free(struct falls *falls);
