#include "data/run_info.h"

int run_find_event(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->event_count; i++)
        if (name_equal(run->events[i].name, name))
            return (int)i;
    return -1;
}

int run_find_time_part(const struct run *run, const char *name)
{
    int event = run_find_event(run, name);
    return event >= 0 && !run->events[event].bound_to[0] ? event : -1;
}

bool run_can_count(const struct run *run, const char *name)
{
    int index = run_find_event(run, name);
    return index >= 0 && run->events[index].quality == 0;
}

const char *run_levels(const struct run *run)
{
    return run->kernel_level ? "user+kernel" : "user";
}

const char *run_discovery(const struct run *run)
{
    static const char *const names[] = {
        [DISCOVERY_BPF] = "bpf", [DISCOVERY_NETLINK] = "netlink", [DISCOVERY_SCAN] = "scan"};
    return names[run->discovery];
}

void run_zero_counts(const struct run *run, struct count *counts)
{
    for (size_t i = 0; i < run->event_count; i++)
        counts[i] = (struct count){.quality = run->events[i].quality};
}

void run_add_notice(struct run *run, struct notice notice)
{
    if (run->notice_count < NOTICES_MAX)
        run->notices[run->notice_count++] = notice;
}
