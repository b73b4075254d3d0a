#include "data/profile.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

struct profile *profile_new_dropped(const struct profile_info *info, const char *notice)
{
    struct profile *profile = xmalloc(sizeof *profile);
    *profile = (struct profile){*info, .references = 1};
    profile->info.flags = PROFILE_FAILED;
    profile->info.duration = 0;
    profile->info.lost_samples = profile->info.lost_weight = 0;
    text_copy(profile->info.notice, sizeof profile->info.notice, notice);
    return profile;
}

struct profile *profile_retain(struct profile *profile)
{
    if (profile)
        profile->references++;
    return profile;
}

void profile_release(struct profile *profile)
{
    if (!profile || --profile->references > 0)
        return;
    entities_release(&profile->tasks);
    entities_release(&profile->functions);
    for (size_t i = 0; i < profile->sources.length; i++)
        free(profile->sources.items[i]);
    list_free(&profile->sources);
    free(profile->frames);
    free(profile->samples);
    free(profile);
}

static size_t entities_bytes(const struct list *entities)
{
    size_t bytes = entities->capacity * sizeof(void *);
    for (size_t i = 0; i < entities->length; i++)
        bytes += ((const struct entity *)entities->items[i])->bytes;
    return bytes;
}

size_t profile_bytes(const struct profile *profile)
{
    if (!profile)
        return 0;
    size_t bytes = sizeof *profile + profile->frame_count * sizeof *profile->frames +
                   profile->sample_count * sizeof *profile->samples +
                   entities_bytes(&profile->tasks) + entities_bytes(&profile->functions);
    for (size_t i = 0; i < profile->sources.length; i++)
        bytes += sizeof(void *) + strlen(profile->sources.items[i]) + 1;
    return bytes;
}

bool profile_covers(const struct profile *profile, const struct entity *entity,
                    enum grouping grouping, bool subtree)
{
    if (!profile || profile->info.flags & PROFILE_FAILED || grouping_is_cpus(grouping))
        return false;
    const struct profile_target *sampled = &profile->info.target;
    struct profile_target wanted = profile_target_of(entity, grouping, subtree);
    if (!sampled->key || profile_target_equal(sampled, &wanted))
        return true;
    if (!entity || !entity_is_task(entity) || subtree > sampled->subtree)
        return false;
    return (sampled->grouping != GROUP_THREAD || grouping == GROUP_THREAD) &&
           profile_target_has(sampled, entity);
}

void profile_info_add(struct profile_info *sum, const struct profile_info *more)
{
    sum->flags |= more->flags;
    sum->duration += more->duration;
    sum->lost_samples += more->lost_samples;
    sum->lost_weight += more->lost_weight;
    if (!sum->notice[0])
        text_copy(sum->notice, sizeof sum->notice, more->notice);
}
