#include "data/time_parts.h"

#include <string.h>

const char *time_part_event(enum time_part part)
{
    static const char *const names[TIME_PARTS] = {"user_time", "system_time", "irq_time",
                                                  "throttled_time", "io_wait_time"};
    return names[part];
}

bool time_part_has_name(const char *event_name)
{
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        if (strcmp(event_name, time_part_event(part)) == 0)
            return true;
    return false;
}

bool run_event_is_sampled(const struct run_event *event)
{
    const char *name = event->bound_to[0] ? event->bound_to : event->name;
    return strcmp(name, time_part_event(PART_USER)) == 0 ||
           strcmp(name, time_part_event(PART_SYSTEM)) == 0;
}
