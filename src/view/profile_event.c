#include "view/profile_event.h"

#include <string.h>

/* The description of an event that is computed from counters has spaces around its operators. */
static bool can_sample(const struct run *run, size_t index)
{
    const struct run_event *event = &run->events[index];
    return index == EVENT_TASK_CLOCK ||
           (!event->quality && event->encoding[0] && !strchr(event->native, ' '));
}

size_t profile_event_of_column(const struct column *column, const struct run *run)
{
    const struct metric *metric = &column->metric;
    size_t event = PROFILE_EVENT_DEFAULT;
    /* The dividend comes first in a formula, and the divisor last. */
    for (size_t i = 0; column->kind == COLUMN_METRIC && i < metric->length; i++)
        if (metric->steps[i].operation == OP_EVENT &&
            (event == PROFILE_EVENT_DEFAULT || column->low_is_bad))
            event = metric->steps[i].index;
    return event < run->event_count && can_sample(run, event) ? event : PROFILE_EVENT_DEFAULT;
}

size_t profile_event_after(size_t event, struct event_mask offered, const struct run *run)
{
    if (event == PROFILE_EVENT_DEFAULT)
        event =
            run_can_count(run, "cycles") ? (size_t)run_find_event(run, "cycles") : EVENT_TASK_CLOCK;
    while (++event < run->event_count)
        if (event_mask_has(offered, event) && can_sample(run, event))
            return event;
    return EVENT_TASK_CLOCK;
}
