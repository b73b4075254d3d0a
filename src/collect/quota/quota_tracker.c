#include "collect/quota/quota_tracker.h"

#include <math.h>

#include "util/alloc.h"

/* A cgroup is read at each tick if its threads together waited for this share of the interval. */
#define NOTICEABLE_WAIT 0.01

/* Any other cgroup in which something runs is read this often. */
#define READ_PERIOD (10 * SECOND)

/* The tracker's part of a cgroup. */
struct tracked {
    uint64_t read_tick; /* 0 stands for the baseline at the start */
    int64_t read_at;
    bool was_throttled; /* at that read */
    struct throttle_estimate estimate;

    /* The rest is about the interval `tick`. */
    uint64_t tick;
    struct cgroup_waits waits;
    bool watched;
    unsigned quality; /* of the estimate */
    size_t published; /* its index in the snapshot's quotas, plus 1 */
};

void quota_tracker_begin(struct quota_tracker *tracker, int64_t interval)
{
    tracker->tick++;
    tracker->elapsed += interval;
    tracker->interval = interval;
}

/* The root of the hierarchy cannot have a quota. */
static bool can_have_quota(const struct quota_tracker *tracker, const struct cpu_cgroup *cgroup)
{
    return cgroup && (cgroup->parent || tracker->cgroups.hides_ancestors);
}

void quota_tracker_note(struct quota_tracker *tracker, struct cpu_cgroup *cgroup,
                        struct cgroup_waits waits, bool watched)
{
    for (; can_have_quota(tracker, cgroup); cgroup = cgroup->parent) {
        if (!cgroup->user)
            cgroup->user = xcalloc(1, sizeof(struct tracked));
        struct tracked *tracked = cgroup->user;
        if (tracked->tick != tracker->tick) {
            bool recent = tracked->read_tick + 1 == tracker->tick;
            *tracked = (struct tracked){
                .read_tick = tracked->read_tick,
                .read_at = tracked->read_at,
                .was_throttled = tracked->was_throttled,
                .estimate.pending_time = recent ? tracked->estimate.pending_time : 0,
                .estimate.pending_periods = recent ? tracked->estimate.pending_periods : 0,
                .tick = tracker->tick,
            };
            list_add(&tracker->in_use, cgroup);
        }
        tracked->waits.sum += waits.sum;
        tracked->waits.longest = MAX(tracked->waits.longest, waits.longest);
        tracked->watched |= watched;
    }
}

/* Whether the rows have the waits of all that runs in and below the cgroup. */
static bool is_whole(const struct scope *scope, const struct cpu_cgroup *cgroup)
{
    return !scope->by_cpu && !scope->command && scope->pid_count == 0 && scope->name_count == 0 &&
           scope->uid_count == 0 &&
           (scope_is_all_processes(scope) || scope_has_cgroup(scope, cgroup->path));
}

static bool is_due(const struct quota_tracker *tracker, const struct cpu_cgroup *cgroup)
{
    const struct tracked *tracked = cgroup->user;
    return !cgroup->known || tracked->watched || tracked->was_throttled ||
           (cgroup->limited && !is_whole(tracker->scope, cgroup)) ||
           (double)tracked->waits.sum >= NOTICEABLE_WAIT * (double)tracker->interval ||
           tracker->elapsed - tracked->read_at >= READ_PERIOD;
}

/*
 * The part of an increase that belongs to this interval, if earlier ticks read nothing. The cgroup
 * was then hardly throttled, or its rows would have waited. A partial scope does not prove that, so
 * there the increase is spread over all the periods in which the cgroup ran.
 */
static double share_of_interval(const struct quota_tracker *tracker,
                                const struct cpu_cgroup *cgroup, const struct throttling *increase)
{
    const struct tracked *tracked = cgroup->user;
    uint64_t periods =
        is_whole(tracker->scope, cgroup) ? increase->throttled_periods : increase->periods;
    if (tracked->read_tick + 1 == tracker->tick || periods == 0)
        return 1;
    double fitting = (double)tracker->interval / (double)cgroup->period;
    return (double)periods <= ceil(fitting) + 1 ? 1 : fitting / (double)periods;
}

void quota_tracker_read(struct quota_tracker *tracker)
{
    for (size_t i = 0; i < tracker->in_use.length; i++) {
        struct cpu_cgroup *cgroup = tracker->in_use.items[i];
        struct tracked *tracked = cgroup->user;
        struct throttling increase;
        if (!is_due(tracker, cgroup)) {
            tracked->quality = cgroup->limited ? QUALITY_SCALED : 0;
            continue;
        }
        if (cpu_cgroups_read(&tracker->cgroups, cgroup, &increase))
            throttle_estimate_update(&tracked->estimate, cgroup, &increase,
                                     share_of_interval(tracker, cgroup, &increase), tracked->waits);
        else
            tracked->quality = QUALITY_NOT_ATTACHED;
        tracked->was_throttled = increase.time > 0;
        tracked->read_tick = tracker->tick;
        tracked->read_at = tracker->elapsed;
    }
}

struct count quota_tracker_throttled(const struct quota_tracker *tracker,
                                     const struct cpu_cgroup *cgroup, uint64_t wait,
                                     uint64_t short_life)
{
    double time = 0;
    unsigned quality = tracker->cgroups.hides_ancestors ? QUALITY_UNSUPPORTED : 0;
    for (; can_have_quota(tracker, cgroup); cgroup = cgroup->parent) {
        const struct tracked *tracked = cgroup->user;
        const struct throttle_estimate *estimate = &tracked->estimate;
        quality |= tracked->quality;
        if (estimate->time <= 0)
            continue;
        double more = short_life
                          ? throttle_estimate_of_short_life(estimate, cgroup->period, short_life)
                          : estimate->time;
        bool has_all = (double)wait >= more / 2 && more >= estimate->time;
        quality |= estimate->exact && has_all && time <= 0 ? 0 : QUALITY_SCALED;
        time = throttle_estimate_either(time, more, tracker->interval);
    }
    struct count count = {time < (double)wait ? (uint64_t)time : wait, quality & QUALITY_SCALED};
    if (quality_known(quality))
        return count;
    return count.value > 0 ? count_partial(count) : (struct count){0, quality & QUALITY_UNKNOWN};
}

static bool is_stricter(const struct cpu_cgroup *a, const struct cpu_cgroup *b)
{
    double time_a = ((const struct tracked *)a->user)->estimate.time;
    double time_b = ((const struct tracked *)b->user)->estimate.time;
    if (time_a > 0 || time_b > 0)
        return time_a > time_b;
    return (double)a->limit / (double)a->period < (double)b->limit / (double)b->period;
}

const struct cpu_cgroup *quota_tracker_strictest(const struct cpu_cgroup *cgroup)
{
    const struct cpu_cgroup *strictest = NULL;
    for (; cgroup && cgroup->user; cgroup = cgroup->parent) {
        const struct tracked *tracked = cgroup->user;
        if ((cgroup->limited || tracked->estimate.time > 0) &&
            (!strictest || is_stricter(cgroup, strictest)))
            strictest = cgroup;
    }
    return strictest;
}

void quota_tracker_publish(const struct cpu_cgroup *cgroup, struct quota_member member,
                           struct quotas *quotas)
{
    cgroup = quota_tracker_strictest(cgroup);
    if (!cgroup)
        return;
    struct tracked *tracked = cgroup->user;
    if (!tracked->published && quotas->length == QUOTAS_MAX)
        return;
    if (!tracked->published)
        tracked->published = 1 + quotas_add(quotas, cgroup->path, cgroup->limit, cgroup->period);
    member.quota = (uint32_t)tracked->published - 1;
    quotas_add_member(quotas, member);
}

void quota_tracker_end(struct quota_tracker *tracker)
{
    tracker->in_use.length = 0;
    cpu_cgroups_make_room(&tracker->cgroups);
}

void quota_tracker_free(struct quota_tracker *tracker)
{
    cpu_cgroups_close(&tracker->cgroups);
    list_free(&tracker->in_use);
}
