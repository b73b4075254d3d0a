#include "model/function_parts.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/text.h"

struct search {
    struct function_parts *parts;
    uint64_t id;                    /* of the function */
    struct map indexes[PART_KINDS]; /* of the parts, by their keys */
    size_t *last[PART_LINE];        /* for each function, the last sample that was added to it */
};

static void add_part(struct search *search, enum part_kind kind, struct function_part part)
{
    struct part_list *list = &search->parts->lists[kind];
    size_t index = map_index(&search->indexes[kind], part.key, list->length);
    if (index < list->length) {
        sample_sum_add(&list->items[index].sum, part.sum);
        return;
    }
    list->items = array_reserve(list->items, &list->capacity, index + 1, sizeof part);
    list->items[list->length++] = part;
}

static void add_call(struct search *search, enum part_kind kind, uint32_t frame, size_t index)
{
    const struct profile *profile = search->parts->profile;
    const struct profile_sample *sample = &profile->samples[index];
    struct entity *function = profile_function(profile, frame);
    size_t *last = &search->last[kind][profile->frames[frame].function];
    if (function->id != search->id && *last != index + 1)
        add_part(
            search, kind,
            (struct function_part){function->id, function, .sum = {sample->count, sample->weight}});
    *last = index + 1;
}

static void add_own_sample(struct search *search, const struct profile_sample *sample)
{
    struct function_parts *parts = search->parts;
    struct sample_sum sum = {sample->count, sample->weight};
    sample_sum_add(&parts->sums.self, sum);
    if (!sample->line) {
        sample_sum_add(&parts->without_line, sum);
        return;
    }
    const char *source = parts->profile->sources.items[sample->source];
    add_part(search, PART_LINE,
             (struct function_part){hash_mix(text_hash(source), sample->line), NULL, source,
                                    sample->line, sum});
}

static void add_sample(struct search *search, size_t index)
{
    const struct profile *profile = search->parts->profile;
    const struct profile_sample *sample = &profile->samples[index];
    bool found = false;
    for (uint32_t at = sample->stack, callee = NO_FRAME; at != NO_FRAME;
         callee = at, at = profile->frames[at].caller) {
        if (profile_function(profile, at)->id != search->id)
            continue;
        found = true;
        if (callee == NO_FRAME)
            add_own_sample(search, sample);
        else
            add_call(search, PART_CALLEE, callee, index);
        if (profile->frames[at].caller != NO_FRAME)
            add_call(search, PART_CALLER, profile->frames[at].caller, index);
    }
    if (found)
        sample_sum_add(&search->parts->sums.total,
                       (struct sample_sum){sample->count, sample->weight});
}

static int compare_parts(const void *left, const void *right)
{
    const struct function_part *a = left;
    const struct function_part *b = right;
    if (a->sum.weight != b->sum.weight)
        return a->sum.weight > b->sum.weight ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

void function_parts_find(struct function_parts *parts, struct profile *profile,
                         const struct entity *function)
{
    struct search search = {parts, .id = function->id};
    profile_retain(profile);
    function_parts_free(parts);
    parts->profile = profile;
    if (!profile)
        return;
    for (size_t kind = 0; kind < COUNT_OF(search.last); kind++)
        search.last[kind] = xcalloc(profile->functions.length + 1, sizeof(size_t));
    for (size_t i = 0; i < profile->sample_count; i++)
        add_sample(&search, i);
    for (size_t kind = 0; kind < COUNT_OF(search.last); kind++)
        free(search.last[kind]);
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        struct part_list *list = &parts->lists[kind];
        map_free(&search.indexes[kind], NULL);
        if (list->length > 0)
            qsort(list->items, list->length, sizeof *list->items, compare_parts);
    }
}

void function_parts_free(struct function_parts *parts)
{
    profile_release(parts->profile);
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        free(parts->lists[kind].items);
    *parts = (struct function_parts){0};
}
