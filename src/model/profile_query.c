#include "model/profile_query.h"

#include <stdlib.h>
#include <string.h>

#include "data/profile_builder.h"
#include "util/alloc.h"

static bool covers(const struct profile *profile, const struct target *target)
{
    return profile_covers(profile, target->entity, target->grouping, target->subtree);
}

static struct entity *select_task(const void *target, struct entity *task)
{
    return target_has(target, &(struct row){.entity = task}) ? task : NULL;
}

static void add_profile(struct profile_builder *sum, const struct profile *profile,
                        const struct target *target)
{
    if (!covers(profile, target))
        return;
    if (!sum->profile) {
        profile_builder_init(sum, &profile->info);
        sum->profile->info.target =
            profile_target_of(target->entity, target->grouping, target->subtree);
    } else if (strcmp(sum->profile->info.event, profile->info.event) == 0) {
        profile_info_add(&sum->profile->info, &profile->info);
    } else {
        return;
    }
    profile_builder_merge(sum, profile, select_task, target);
}

struct profile *profile_select(const struct profile *profile, const struct target *target)
{
    struct profile_builder sum = {0};
    add_profile(&sum, profile, target);
    return sum.profile ? profile_builder_finish(&sum) : NULL;
}

struct profile *profile_select_intervals(const struct ring *ring, size_t age, size_t length,
                                         const struct target *target)
{
    struct profile_builder sum = {0};
    for (; length > 0 && age < ring->length; length--, age++)
        add_profile(&sum, ring_at(ring, age)->profile, target);
    return sum.profile ? profile_builder_finish(&sum) : NULL;
}

struct profile *profile_select_ages(const struct ring *ring, const size_t *ages, size_t length,
                                    const struct target *target)
{
    struct profile_builder sum = {0};
    for (size_t i = 0; i < length; i++)
        add_profile(&sum, ring_at(ring, ages[i])->profile, target);
    return sum.profile ? profile_builder_finish(&sum) : NULL;
}

static void add_sample(struct sample_sum *sum, const struct profile_sample *sample)
{
    sum->count += sample->count;
    sum->weight += sample->weight;
}

struct function_sums *profile_sum_functions(const struct profile *profile)
{
    struct function_sums *sums = xcalloc(profile->functions.length + 1, sizeof *sums);
    /* For each function, the last sample that was added to it, so that recursion counts once. */
    size_t *last = xcalloc(profile->functions.length + 1, sizeof *last);
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        add_sample(&sums[profile->frames[sample->stack].function].self, sample);
        for (uint32_t at = sample->stack; at != NO_FRAME; at = profile->frames[at].caller) {
            uint32_t function = profile->frames[at].function;
            if (last[function] != i + 1)
                add_sample(&sums[function].total, sample);
            last[function] = i + 1;
        }
    }
    free(last);
    return sums;
}

struct value profile_share(const struct profile *profile, struct sample_sum sum)
{
    const struct profile_info *info = &profile->info;
    if (profile->weight == 0)
        return (struct value){0, QUALITY_UNDEFINED};
    /* That a function has no samples at all says much, if the profile has many. */
    bool few = (sum.count ? sum.count : profile->count) < FEW_SAMPLES;
    bool missing = info->lost_samples > 0 || info->flags & (PROFILE_THROTTLED | PROFILE_PARTIAL);
    return (struct value){100 * (double)sum.weight / (double)profile->weight,
                          few || missing ? QUALITY_SCALED : 0};
}

struct value profile_truncated(const struct profile *profile)
{
    struct sample_sum sum = {0};
    bool *truncated = xcalloc(profile->frame_count + 1, sizeof *truncated);
    for (uint32_t at = 0; at < profile->frame_count; at++) {
        const struct entity *function = profile_function(profile, at);
        uint32_t caller = profile->frames[at].caller;
        truncated[at] = caller != NO_FRAME
                            ? truncated[caller]
                            : !*function->object && strcmp(function->name, FUNCTION_TRUNCATED) == 0;
    }
    for (size_t i = 0; i < profile->sample_count; i++)
        if (truncated[profile->samples[i].stack])
            add_sample(&sum, &profile->samples[i]);
    free(truncated);
    return profile_share(profile, sum);
}

/* The time alone does not tell: a command's first interval begins before the command does. */
bool profile_spans(const struct snapshot *snapshot)
{
    const struct profile_info *info = &snapshot->profile->info;
    /* The sum of one row's samples begins later than the totals, when the user asks for it. */
    bool from_start = !(info->flags & PROFILE_PARTIAL) && !info->target.key;
    return from_start || info->duration >= snapshot->duration / 10 * 9;
}

struct count profile_counted(const struct profile *profile, const struct target *target,
                             const struct run *run, const struct snapshot *snapshot)
{
    if (!covers(snapshot->profile, target) ||
        strcmp(snapshot->profile->info.event, profile->info.event) != 0)
        return (struct count){0};
    int event = run_find_event(run, profile->info.event);
    if (event < 0 || snapshot->profile->info.flags & PROFILE_LATE || !profile_spans(snapshot))
        return (struct count){.quality = QUALITY_UNDEFINED};
    struct target_counts sum;
    target_sum(target, run, snapshot, &sum);
    return sum.counts[event];
}

struct value profile_coverage(const struct profile *profile, struct count counted)
{
    if (counted.value == 0)
        return (struct value){0, QUALITY_UNDEFINED};
    return (struct value){100 * (double)profile->weight / (double)counted.value,
                          counted.quality ? QUALITY_SCALED : 0};
}
