#include "model/query_result.h"

#include <stdlib.h>

#include "util/array.h"

struct entry *result_add(struct result *result, const struct row *row, bool idle)
{
    result->entries = array_reserve(result->entries, &result->capacity, result->length + 1,
                                    sizeof *result->entries);
    result->entries[result->length] = (struct entry){.row = row, .idle = idle};
    return &result->entries[result->length++];
}

void result_sum(const struct result *result, const struct target *target, const struct run *run,
                struct target_counts *sum)
{
    target_sum(target, run, result->snapshot, sum);
    if (!result->totals || !target->entity)
        return;
    const struct row *dropped =
        rows_find(&result->totals->dropped[target->grouping], target->entity->id);
    if (dropped)
        target_counts_add(sum, dropped, run);
}

void result_clear(struct result *result, size_t events)
{
    struct rows *lists[] = {&result->kept, &result->groups, &result->tree};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        rows_free(lists[i]);
        lists[i]->events = events;
    }
    snapshot_release(result->idle);
    result->idle = NULL;
    profile_release(result->profile);
    result->profile = NULL;
    result->counted = (struct count){0};
    function_history_free(&result->history);
    result->length = result->ran = 0;
}

void result_free(struct result *result)
{
    result_clear(result, 0);
    free(result->entries);
    *result = (struct result){0};
}
