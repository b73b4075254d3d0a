#include "store/recorded_events.h"

#include <string.h>

#include "util/text.h"

static const char *spelling_of(const struct run_event *event)
{
    return event->bound_to[0] ? event->bound_to : event->name;
}

static bool conflict(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

/* An event has no encoding if its counts came from /proc, or if it could not be counted. */
static bool count_the_same(const struct run_event *a, const struct run_event *b)
{
    char keys[2][NAME_SIZE];
    if (conflict(a->encoding, b->encoding) || conflict(a->cache, b->cache))
        return false;
    name_to_key(keys[0], spelling_of(a));
    name_to_key(keys[1], spelling_of(b));
    return strcmp(keys[0], keys[1]) == 0 ||
           (a->encoding[0] && b->encoding[0] && strcmp(a->native, b->native) == 0);
}

int recorded_events_find(const struct run *run, const struct run_event *wanted)
{
    int same_name = run_find_event(run, wanted->name);
    if (same_name >= 0 && count_the_same(&run->events[same_name], wanted))
        return same_name;
    for (size_t i = 0; i < run->event_count; i++)
        if (count_the_same(&run->events[i], wanted))
            return (int)i;
    return -1;
}

static void merge_event(struct run *all, const struct run_event *event)
{
    struct run_event named = *event;
    int index = run_find_event(all, named.name);
    for (int number = 2; index >= 0 && !count_the_same(&all->events[index], event); number++) {
        text_copy(named.bound_to, sizeof named.bound_to, spelling_of(event));
        text_format(named.name, sizeof named.name, "%.*s_%d", NAME_SIZE - 16, event->name, number);
        index = run_find_event(all, named.name);
    }
    if (index < 0 && all->event_count < EVENTS_MAX)
        all->events[all->event_count++] = named;
    else if (index >= 0 && all->events[index].quality && !named.quality)
        all->events[index] = named;
}

void recorded_events_merge(struct run *all, const struct run *run)
{
    for (size_t i = 0; i < run->event_count; i++)
        merge_event(all, &run->events[i]);
}
