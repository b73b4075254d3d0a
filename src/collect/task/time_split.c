#include "collect/task/time_split.h"

/* /proc rounds each of the two times down by up to 10 ms. */
#define ROUNDING (20 * MILLISECOND)

static uint64_t both_times(const struct usage *usage)
{
    return usage->values[USAGE_USER_TIME] + usage->values[USAGE_SYSTEM_TIME];
}

double time_split_user_share(const struct usage *usage, double otherwise)
{
    uint64_t both = both_times(usage);
    return both > 0 ? (double)usage->values[USAGE_USER_TIME] / (double)both : otherwise;
}

void time_split_set(const struct task_context *context, uint64_t user, unsigned quality,
                    struct count *counts)
{
    struct count cpu = counts[EVENT_TASK_CLOCK];
    quality = quality_combine(quality, cpu.quality);
    user = MIN(user, cpu.value);
    bool known = quality_known(quality);
    task_context_set_count(context, counts, USAGE_USER_TIME,
                           (struct count){known ? user : 0, quality});
    task_context_set_count(context, counts, USAGE_SYSTEM_TIME,
                           (struct count){known ? cpu.value - user : 0, quality});
}

struct count time_split_user(const struct task_context *context, const struct count *counts)
{
    for (size_t i = 0; i < context->events->length; i++) {
        enum usage_field field = context->events->events[i].usage;
        if (field == USAGE_USER_TIME && !context->run->events[i].quality)
            return counts[i];
        if (field == USAGE_SYSTEM_TIME && !context->run->events[i].quality)
            return (struct count){counts[EVENT_TASK_CLOCK].value - counts[i].value,
                                  counts[i].quality};
    }
    return (struct count){.quality = QUALITY_NOT_ATTACHED};
}

/*
 * The time that /proc does not show yet is split as the task's life was. When /proc then shows it,
 * `carry` makes up for the error, so a task that runs for less than 10 ms at a time adds up too.
 */
void time_split_interval(const struct task_context *context, const struct usage *then,
                         const struct usage *now, double user_share, int32_t *carry,
                         struct count *counts)
{
    struct count user = usage_between(then, now, USAGE_USER_TIME);
    struct count system = usage_between(then, now, USAGE_SYSTEM_TIME);
    int64_t cpu = (int64_t)counts[EVENT_TASK_CLOCK].value;
    int64_t unshown = cpu - (int64_t)(user.value + system.value);
    unsigned quality = quality_combine(user.quality, system.quality);
    /* A daemon that barely runs must not make the machine's total an estimate. */
    int64_t least_guess = context->scope->command ? 1 : MILLISECOND;
    /* A counter still has the last work of a task that was gone before /proc could be read. */
    if (unshown > ROUNDING + cpu / 10)
        quality |= unshown > (int64_t)both_times(now) ? QUALITY_NOT_ATTACHED : QUALITY_SCALED;
    else if (both_times(now) == 0 && cpu >= least_guess)
        quality = quality_combine(quality, QUALITY_SCALED);
    int64_t wanted = (int64_t)user.value + (int64_t)(user_share * (double)unshown) + *carry;
    int64_t given = MIN(MAX(wanted, 0), cpu);
    *carry = (int32_t)MIN(MAX(wanted - given, -ROUNDING), ROUNDING);
    time_split_set(context, (uint64_t)given, quality, counts);
}
