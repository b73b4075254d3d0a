#include "view/profile_format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/profile_query.h"
#include "util/text.h"
#include "view/value_format.h"

static const struct {
    const char *name;
    const char *words;
} flags[] = {
    {"user_only", "user mode only"},
    {"skid", "with skid"},
    {"throttled", "throttled by the kernel"},
    {"partial", "partly sampled"},
    {"late", "some samples come an interval late"},
    {"failed", "sampling failed"},
    {"merged", "partly merged"},
};

const char *profile_flag_name(unsigned bit)
{
    return bit < COUNT_OF(flags) ? flags[bit].name : NULL;
}

void format_profile_event(char text[NAME_SIZE], const char *event)
{
    name_with_dashes(text, strcmp(event, "task_clock") == 0 ? "CPU time" : event);
}

bool profile_falls_short(const struct profile *profile, struct count counted)
{
    double each = (double)profile->weight / (double)MAX(profile->count, 1);
    if (profile->count == 0 && profile->info.in_nanoseconds)
        each = (double)SECOND / MAX(profile->info.frequency, 1U);
    double missing = (double)counted.value - (double)profile->weight;
    return quality_known(counted.quality) && each > 0 &&
           missing > fmax(0.1 * (double)counted.value, 3 * sqrt((double)counted.value * each));
}

void format_profile(char text[PROFILE_TEXT_SIZE], const struct profile *profile,
                    struct count counted)
{
    const struct profile_info *info = &profile->info;
    char event[NAME_SIZE];
    char number[FORMAT_SIZE];
    char duration[FORMAT_SIZE];
    format_profile_event(event, info->event);
    format_exact(number, profile->count);
    format_duration(duration, info->duration);
    text_format(text, PROFILE_TEXT_SIZE, "%s at %u Hz, %s sample%s in %s", event, info->frequency,
                number, profile->count == 1 ? "" : "s", duration);
    for (unsigned bit = 0; bit < COUNT_OF(flags); bit++)
        if (info->flags & 1U << bit)
            text_append(text, PROFILE_TEXT_SIZE, ", %s", flags[bit].words);
    format_exact(number, info->lost_samples);
    if (info->lost_samples > 0)
        text_append(text, PROFILE_TEXT_SIZE, ", %s lost", number);
    double truncated = profile_truncated(profile).number;
    if (truncated > 0)
        text_append(text, PROFILE_TEXT_SIZE, ", %s%.0f%% of stacks truncated",
                    truncated < 1 ? "under " : "", fmax(truncated, 1));
    if (profile_falls_short(profile, counted))
        text_append(text, PROFILE_TEXT_SIZE, "; the samples cover %.0f%% of the %s counted",
                    profile_coverage(profile, counted).number, event);
    if (profile->count > 0 && profile->count < FEW_SAMPLES)
        text_append(text, PROFILE_TEXT_SIZE, "; too few to trust");
    if (info->notice[0])
        text_append(text, PROFILE_TEXT_SIZE, "; %s", info->notice);
}

/* A profile does not have the name of the row that was sampled, but its tasks do. */
static void append_sampled_row(char text[PROFILE_TEXT_SIZE], const struct profile *profile)
{
    const struct profile_target *target = &profile->info.target;
    text_append(text, PROFILE_TEXT_SIZE, "; only one row was sampled");
    if (profile->tasks.length == 0)
        return;
    const struct entity *task = profile->tasks.items[0];
    const char *kind = target->subtree ? "the tree of process" : grouping_name(target->grouping);
    if (grouping_is_sums(target->grouping)) {
        struct entity *group = grouping_new_entity(target->grouping, entity_process(task));
        text_append(text, PROFILE_TEXT_SIZE, ": %s %s", kind, group->name);
        entity_release(group);
        return;
    }
    text_append(text, PROFILE_TEXT_SIZE, ": %s %" PRIu64, kind, target->key);
    task = target->grouping == GROUP_THREAD ? task : entity_process(task);
    if ((uint64_t)task->tid == target->key)
        text_append(text, PROFILE_TEXT_SIZE, " (%s)", entity_title(task));
}

void format_result_profile(char text[PROFILE_TEXT_SIZE], const struct result *result)
{
    const struct profile *own = result->snapshot ? result->snapshot->profile : NULL;
    if (result->profile)
        format_profile(text, result->profile, result->counted);
    else if (own && own->info.flags & PROFILE_FAILED)
        text_format(text, PROFILE_TEXT_SIZE, "No profile. %s", own->info.notice);
    else
        text_format(text, PROFILE_TEXT_SIZE, "No profile of this %s",
                    result->totals ? "run" : "interval");
    if (own && result->profile == own && own->info.target.key)
        append_sampled_row(text, own);
}
