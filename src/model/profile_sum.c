#include "model/profile_sum.h"

#include <string.h>

#include "model/profile_prune.h"
#include "util/clock.h"
#include "util/text.h"

static bool samples_the_same(const struct profile_info *a, const struct profile_info *b)
{
    return strcmp(a->event, b->event) == 0 && a->in_nanoseconds == b->in_nanoseconds &&
           profile_target_equal(&a->target, &b->target);
}

/* A pprof profile has signed numbers. Only a made-up recording comes near this limit. */
static bool would_overflow(const struct profile *sum, const struct profile *more)
{
    return more->weight > INT64_MAX - sum->weight || more->count > INT64_MAX - sum->count ||
           more->info.lost_weight > INT64_MAX - sum->info.lost_weight ||
           more->info.lost_samples > INT64_MAX - sum->info.lost_samples ||
           more->info.duration > INT64_MAX - sum->info.duration;
}

static void start_anew(struct profile_sum *sum, const struct snapshot *snapshot)
{
    const struct profile *old = sum->builder.profile;
    struct profile_info info = snapshot->profile->info;
    bool changed = old && !samples_the_same(&old->info, &info);
    sum->start = MAX(snapshot->time - snapshot->duration, 0);
    /* The sum of one row is understood to begin when the user asked for it. */
    if ((sum->missed || old) && (!info.target.key || (old && !changed)))
        info.flags |= PROFILE_PARTIAL;
    /* In a live dashboard, it was the user who just made the change. */
    if (changed && snapshot->run_id && !(old->info.flags & PROFILE_FAILED)) {
        char time[CLOCK_TEXT_SIZE];
        clock_format_date(time, sum->start);
        info.flags |= PROFILE_PARTIAL;
        text_format(info.notice, sizeof info.notice,
                    "The samples before %s are left out, because they are of another %s. Fix: "
                    "choose a part of the recording with --from and --to",
                    time, strcmp(old->info.event, info.event) == 0 ? "row" : "event");
    }
    profile_sum_free(sum);
    profile_builder_init(&sum->builder, &info);
}

static void mark_missing(struct profile_sum *sum, const char *notice)
{
    struct profile_info *info = sum->builder.profile ? &sum->builder.profile->info : NULL;
    sum->missed = true;
    if (info)
        info->flags |= PROFILE_PARTIAL;
    if (info && !info->notice[0])
        text_copy(info->notice, sizeof info->notice, notice);
}

void profile_sum_add(struct profile_sum *sum, const struct snapshot *snapshot,
                     const struct snapshot *totals)
{
    const struct profile *more = snapshot->profile;
    if (!more || snapshot->lost.snapshots > 0)
        mark_missing(sum, "");
    if (!more)
        return;
    struct profile *old = sum->builder.profile;
    bool has_samples = old && !(old->info.flags & PROFILE_FAILED);
    bool continues = has_samples && samples_the_same(&old->info, &more->info);
    bool failed = more->info.flags & PROFILE_FAILED;
    if ((has_samples && failed && (continues || snapshot->run_id)) ||
        (continues && would_overflow(old, more))) {
        mark_missing(sum, more->info.notice);
        return;
    }
    if (continues) {
        /* The samples that were late in the last interval are in this one. */
        old->info.flags &= ~(unsigned)PROFILE_LATE;
        profile_info_add(&old->info, &more->info);
    } else {
        start_anew(sum, snapshot);
    }
    profile_builder_merge(&sum->builder, more, NULL, NULL);
    profile_prune(&sum->builder, totals, sum->max_bytes);
}

struct profile_sum profile_sum_copy(const struct profile_sum *sum)
{
    struct profile_sum copy = {sum->max_bytes, .missed = sum->missed, .start = sum->start};
    if (sum->builder.profile) {
        profile_builder_init(&copy.builder, &sum->builder.profile->info);
        profile_builder_merge(&copy.builder, sum->builder.profile, NULL, NULL);
    }
    return copy;
}

void profile_sum_free(struct profile_sum *sum)
{
    if (sum->builder.profile)
        profile_release(profile_builder_finish(&sum->builder));
}
