#include "collect/bpf/slice_times.h"

/* As in the kernel, a thread that no tick has ever met has run in user mode. */
static double user_share(const struct slice_sum *sum)
{
    struct slice_ticks ticks =
        sum->ticks.user || sum->ticks.system ? sum->ticks : sum->earlier_ticks;
    return ticks.system ? (double)ticks.user / (double)(ticks.user + ticks.system) : 1;
}

struct slice_times slice_times_of_sum(const struct slice_sum *sum, struct count wait,
                                      bool traces_interrupts)
{
    uint64_t irq = MIN((uint64_t)sum->irq, (uint64_t)sum->time);
    uint64_t own = sum->time - irq;
    uint64_t ticked = sum->flags & SLICE_TICKS_LACK_IRQ ? own : sum->time;
    uint64_t user = MIN((uint64_t)((double)ticked * user_share(sum)), own);
    return (struct slice_times){{
        [USAGE_USER_TIME] = {user, 0},
        [USAGE_SYSTEM_TIME] = {own - user, 0},
        [USAGE_IRQ_TIME] = {irq, traces_interrupts ? 0 : QUALITY_NOT_ATTACHED},
        [USAGE_WAIT_TIME] = wait,
        [USAGE_IO_WAIT_TIME] = {sum->blocked, sum->flags & SLICE_BLOCK_LOST ? QUALITY_PARTIAL : 0},
    }};
}

void slice_times_store(const struct slice_times *parts, const struct event_set *events,
                       const struct run *run, struct count *counts)
{
    for (size_t i = 0; i < run->event_count; i++) {
        enum usage_field field = events->events[i].usage;
        if (run->events[i].quality)
            counts[i] = (struct count){.quality = run->events[i].quality};
        else if (usage_is_time(field) && field != USAGE_CPU_TIME)
            counts[i] = parts->of[field];
    }
}
