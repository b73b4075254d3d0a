#include "collect/profile/sampled_event.h"

#include <errno.h>
#include <string.h>

#include "collect/event_probe.h"
#include "data/time_parts.h"
#include "event/generic_events.h"

static struct event generic_event(const char *name)
{
    struct event event = {0};
    text_copy(event.name, sizeof event.name, name);
    generic_resolve(name, &event);
    return event;
}

/* These happen only in the kernel, so a user who may not sample there would get no samples. */
static bool needs_kernel_level(const struct encoding *encoding)
{
    return encoding->type == PERF_TYPE_TRACEPOINT ||
           (encoding->type == PERF_TYPE_SOFTWARE &&
            (encoding->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             encoding->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

/* Returns NULL, or why the event cannot be sampled. */
static const char *choose(struct sampling_events *events, const struct event *event,
                          struct profile_info *info)
{
    enum { NO_SKID = 2 };
    struct encoding encoding = event->terms[0].encoding;
    text_copy(info->event, sizeof info->event, event->name);
    info->in_nanoseconds = event_is_time(event);
    if (!event_is_counter(event))
        return event->term_count ? "it is computed from several counters" : "no counter gives it";
    if (needs_kernel_level(&encoding) && !events->machine->kernel_level)
        return "it happens in the kernel, which this user may not sample";
    if (encoding.hardware && !events->machine->sampling->reserved)
        return "no counter is free for it. Fix: count fewer events, or sample task-clock";
    /* The task's clock works only on a task, but the CPU's clock also on a cgroup or a CPU. */
    if (event_is_time(event))
        encoding.config = PERF_COUNT_SW_CPU_CLOCK;
    int cause = sampling_events_choose(events, &encoding);
    if (cause)
        return cause == EOPNOTSUPP ? "this PMU can count it, but not sample it" : strerror(cause);
    if (!events->machine->kernel_level || encoding.levels == LEVEL_USER)
        info->flags |= PROFILE_USER_ONLY;
    if (encoding.hardware && events->precision < NO_SKID)
        info->flags |= PROFILE_SKID;
    if (event->partial)
        info->flags |= PROFILE_PARTIAL;
    return NULL;
}

bool sampled_event_choose(struct sampling_events *events, const struct event_set *set,
                          const struct run *run, size_t index, struct profile_info *info,
                          struct error *error)
{
    if (index == PROFILE_EVENT_DEFAULT) {
        struct event cycles = generic_event("cycles");
        if (events->machine->sampling->reserved &&
            event_probe_try(events->machine, &cycles, &(struct run_event){0}) &&
            !choose(events, &cycles, info))
            return true;
        index = EVENT_TASK_CLOCK;
    }
    const char *why = choose(events, &set->events[index], info);
    /* Counting has tested more than that the event opens, such as for a hypervisor's filter. */
    const struct run_event *counted = &run->events[index];
    if (!run_event_is_time_part(counted) &&
        (counted->quality & QUALITY_UNSUPPORTED || (why && counted->quality)))
        why = counted->reason;
    return !why || error_fail(error, "cannot sample %s: %s", set->events[index].spec, why);
}

/* Page faults come by the thousand within milliseconds, and each is cheaper than a sample. */
uint64_t sampled_event_least_period(const struct event_set *set, size_t index)
{
    enum { OF_FAULTS = 31 };
    if (index == PROFILE_EVENT_DEFAULT)
        return 0;
    const struct event *event = &set->events[index];
    const struct encoding *encoding = &event->terms[0].encoding;
    if (event_is_time(event) || encoding->hardware)
        return 0;
    bool is_faults =
        encoding->type == PERF_TYPE_SOFTWARE && (encoding->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                 encoding->config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
    return is_faults ? OF_FAULTS : 1;
}

struct encoding sampled_event_counter(const struct event_set *set,
                                      const struct profile_request *request)
{
    if (!request->frequency)
        return (struct encoding){0};
    struct event event = request->event == PROFILE_EVENT_DEFAULT ? generic_event("cycles")
                                                                 : set->events[request->event];
    const struct encoding *encoding = &event.terms[0].encoding;
    return event_is_counter(&event) && encoding->hardware ? *encoding : (struct encoding){0};
}
