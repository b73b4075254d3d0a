#include "app/session/profile_output.h"

#include "app/message.h"
#include "model/profile_query.h"
#include "util/text.h"
#include "view/profile_format.h"

static void warn_once(struct profile_warnings *given, const char *text)
{
    uint64_t hash = text_hash(text);
    for (size_t i = 0; i < given->length; i++)
        if (given->hashes[i] == hash)
            return;
    if (!*text || given->length == COUNT_OF(given->hashes))
        return;
    given->hashes[given->length++] = hash;
    message_if_writable("%s", text);
}

void profile_output_warn(struct profile_warnings *given, const struct session *session,
                         const struct snapshot *snapshot)
{
    const struct options *options = session->options;
    bool shown = options->format->write_profile || grouping_is_functions(options->view.grouping);
    if (!snapshot->profile || (command_reads_recording(options->command) && !shown))
        return;
    const struct profile_info *info = &snapshot->profile->info;
    warn_once(given, info->notice);
    if (info->flags & PROFILE_FAILED)
        return;
    if (info->target.key)
        warn_once(given, "The profile has only the row that was open in the dashboard.");
    if (info->flags & PROFILE_PARTIAL)
        warn_once(given, "The profile is partial: it lacks some of the tasks or of the time.");
    if (info->flags & PROFILE_THROTTLED)
        warn_once(given, "The kernel throttled the sampling, so the profile lacks some events. "
                         "Fix: sample at a lower --frequency");
    if (info->lost_samples > 0)
        warn_once(given, "Some samples were lost, because they came too fast. "
                         "Fix: sample at a lower --frequency");
    if (info->flags & PROFILE_MERGED)
        warn_once(given, PROFILE_MERGED_NOTICE);
}

static struct entity *select_task(const void *matcher, struct entity *task)
{
    return matcher_test(matcher, &(struct row){.entity = task}) ? task : NULL;
}

static struct profile *filter_profile(struct profile *profile, const char *text)
{
    if (filter_is_empty(text))
        return profile_retain(profile);
    struct filter filter = {0};
    struct profile_builder builder;
    text_copy(filter.text, sizeof filter.text, text);
    profile_builder_init(&builder, &profile->info);
    struct matcher *matcher = matcher_new(&filter, GROUP_PROCESS, 0);
    profile_builder_merge(&builder, profile, select_task, matcher);
    matcher_free(matcher);
    return profile_builder_finish(&builder);
}

static void warn_of_coverage(const struct run *run, const struct snapshot *sum)
{
    char event[NAME_SIZE];
    struct count counted = profile_counted(sum->profile, &(struct target){0}, run, sum);
    format_profile_event(event, sum->profile->info.event);
    if (profile_falls_short(sum->profile, counted))
        message_if_writable("The samples cover %.0f%% of the %s counted.",
                            profile_coverage(sum->profile, counted).number, event);
}

bool profile_output_export(struct buffer *out, const struct session *session, struct error *error)
{
    const struct options *options = session->options;
    const struct snapshot *sum = model_totals(&session->model);
    if (!sum->profile)
        return error_fail(error, "%s has no profile%s. Fix: record with --profile",
                          session->source->name,
                          options->from.kind || options->to.kind ? " in that time" : "");
    if (sum->profile->info.flags & PROFILE_FAILED)
        return error_fail(error, "there is no profile to write. %s", sum->profile->info.notice);
    struct profile *profile = filter_profile(sum->profile, options->view.filter);
    if (profile->count == 0)
        message_if_writable("The profile has no samples%s.",
                            sum->profile->count ? " of tasks that match the filter" : "");
    else if (profile->count < FEW_SAMPLES)
        message_if_writable("The profile has fewer than %d samples, too few to trust. Fix: sample "
                            "for longer, or at a higher --frequency",
                            FEW_SAMPLES);
    warn_of_coverage(session->model.run, sum);
    struct profile_record record = {profile, session->model.totals->profiles.start};
    bool ok = options->format->write_profile(out, &record, error);
    profile_release(profile);
    return ok;
}
