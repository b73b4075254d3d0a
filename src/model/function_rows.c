#include "model/function_rows.h"

#include <stdlib.h>

static struct count weight_of(const struct profile *profile, struct sample_sum sum)
{
    return (struct count){sum.weight, profile_share(profile, sum).quality & QUALITY_SCALED};
}

struct row *function_rows_add(struct rows *rows, struct entity *function,
                              const struct profile *profile, struct function_sums sums)
{
    struct row *row = rows_add(rows, function);
    struct count *counts = row->counts;
    if (!profile) {
        for (size_t i = 0; i < FUNCTION_COUNTS; i++)
            counts[i].quality = QUALITY_UNDEFINED;
        return row;
    }
    counts[FUNCTION_SELF_WEIGHT] = weight_of(profile, sums.self);
    counts[FUNCTION_TOTAL_WEIGHT] = weight_of(profile, sums.total);
    counts[FUNCTION_SELF_SAMPLES].value = sums.self.count;
    counts[FUNCTION_TOTAL_SAMPLES].value = sums.total.count;
    counts[FUNCTION_PROFILE_WEIGHT].value = profile->weight;
    counts[FUNCTION_IN_NANOSECONDS].value = profile->info.in_nanoseconds;
    return row;
}

void function_rows_add_all(struct rows *rows, const struct profile *profile)
{
    struct function_sums *sums = profile_sum_functions(profile);
    for (size_t i = 0; i < profile->functions.length; i++)
        if (sums[i].total.count > 0)
            function_rows_add(rows, profile->functions.items[i], profile, sums[i]);
    free(sums);
}

struct value function_row_share(const struct count *counts, enum function_count weight)
{
    uint64_t whole = counts[FUNCTION_PROFILE_WEIGHT].value;
    if (whole == 0)
        return (struct value){0, QUALITY_UNDEFINED};
    return (struct value){100 * (double)counts[weight].value / (double)whole,
                          counts[weight].quality};
}
