#include "model/function_history.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static void add_profile(struct function_history *history, size_t age, const struct profile *profile,
                        const struct target *target)
{
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        if (!target_has(target, &(struct row){.entity = profile_task(profile, sample)}))
            continue;
        uint64_t id = profile_function(profile, sample->stack)->id;
        float *weights = map_get(&history->weights, id);
        if (!weights) {
            weights = xcalloc(history->length, sizeof *weights);
            map_put(&history->weights, id, weights);
        }
        weights[age] += (float)sample->weight;
        history->wholes[age] += (double)sample->weight;
    }
}

void function_history_make(struct function_history *history, const struct ring *ring,
                           const struct target *target, const char *event)
{
    *history = (struct function_history){.length = MIN(ring->length, (size_t)FUNCTION_HISTORY_MAX)};
    for (size_t age = 0; age < history->length; age++) {
        const struct profile *profile = ring_at(ring, age)->profile;
        if (!profile_covers(profile, target->entity, target->grouping, target->subtree))
            continue;
        event = event ? event : profile->info.event;
        if (strcmp(profile->info.event, event) == 0)
            add_profile(history, age, profile, target);
    }
}

size_t function_history_fill(const struct function_history *history, const struct entity *function,
                             struct value *values, size_t length)
{
    const float *weights = map_get(&history->weights, function->id);
    size_t filled = MIN(length, history->length);
    for (size_t age = 0; age < filled; age++) {
        double whole = history->wholes[age];
        struct value *value = &values[length - 1 - age];
        *value = (struct value){.quality = whole > 0 ? 0 : QUALITY_UNDEFINED};
        if (whole > 0 && weights)
            value->number = 100 * (double)weights[age] / whole;
    }
    return filled;
}

void function_history_free(struct function_history *history)
{
    map_free(&history->weights, free);
    *history = (struct function_history){0};
}
