/* Divides the samples of one function by its callers, by its callees and by its source lines. */
#pragma once

#include "model/profile_query.h"

enum part_kind { PART_CALLER, PART_CALLEE, PART_LINE, PART_KINDS };

struct function_part {
    uint64_t key;            /* the same in every profile */
    struct entity *function; /* NULL for a line */
    const char *source;      /* only for a line */
    uint32_t line;
    struct sample_sum sum;
};

/* All zeros is empty. */
struct function_parts {
    struct profile *profile;
    struct function_sums sums;
    struct sample_sum without_line; /* the function's own samples whose line is not known */

    /*
     * The largest come first. However often a stack has a call, its samples count once for that
     * caller or callee. A function that calls itself is not listed as either.
     */
    struct part_list {
        struct function_part *items;
        size_t length;
        size_t capacity;
    } lists[PART_KINDS];
};

/* Replaces what `parts` held. The profile may be NULL. */
void function_parts_find(struct function_parts *parts, struct profile *profile,
                         const struct entity *function);
void function_parts_free(struct function_parts *parts);
