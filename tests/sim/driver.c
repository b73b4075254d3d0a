#include "driver.h"

#include <errno.h>

bool driver_is_software(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
           attr->type == PERF_TYPE_BREAKPOINT;
}

static bool try_kind(size_t index, uint64_t type, uint64_t config, struct hardware_event *event)
{
    const struct kind *kind = &machine()->kinds[index];
    if (type == kind->type)
        type = PERF_TYPE_RAW;
    else if (type == PERF_TYPE_RAW && !machine()->is_arm)
        return false;
    if (type == PERF_TYPE_RAW && machine()->is_arm)
        config &= 0xffff;
    for (const struct code *code = kind->codes; code < kind->codes + kind->code_count; code++) {
        if (code->type == type && code->config == config) {
            *event = (struct hardware_event){index, code->counters, code};
            return true;
        }
    }
    *event = (struct hardware_event){index, kind->other_counters[config & 0xff], NULL};
    return type == PERF_TYPE_RAW;
}

int driver_find_event(const struct perf_event_attr *attr, int cpu, struct hardware_event *event)
{
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint64_t named = generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;
    uint64_t config = generic ? attr->config & PERF_HW_EVENT_MASK : attr->config;
    if (named && named != PERF_TYPE_RAW && !machine()->has_extended_types)
        return ENOENT;
    /* An event that names no PMU goes to the first that takes it, and counts only there. */
    for (size_t i = 0; i < machine()->kind_count; i++) {
        if ((!named || named == machine()->kinds[i].type) &&
            (cpu < 0 || machine_kind_of_cpu(cpu) == i) && try_kind(i, attr->type, config, event))
            return attr->sample_period ? EOPNOTSUPP : 0;
    }
    return ENOENT;
}
