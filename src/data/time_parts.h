/*
 * The events that say where a task's time went. Which of them are known depends on the engine, so
 * they stay on a screen even if unknown, and only a view that shows one says why it is missing.
 */
#pragma once

#include "data/run_info.h"

enum time_part { PART_USER, PART_SYSTEM, PART_IRQ, PART_THROTTLED, PART_IO_WAIT, TIME_PARTS };

/* The name of the part's event. */
const char *time_part_event(enum time_part part);

bool time_part_has_name(const char *event_name);

/* The kernel only samples the mode that a task is in, so user and system time are never exact. */
bool run_event_is_sampled(const struct run_event *event);

static inline bool run_event_is_time_part(const struct run_event *event)
{
    return !event->bound_to[0] && time_part_has_name(event->name);
}
