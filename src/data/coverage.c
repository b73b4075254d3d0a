#include "data/coverage.h"

const char *coverage_class_name(enum coverage_class class)
{
    static const char *const names[COVERAGE_CLASSES] = {"exact", "scaled", "partial", "unknown",
                                                        "implausible"};
    return names[class];
}

static enum coverage_class class_of(unsigned quality)
{
    if (!quality_known(quality))
        return COVERAGE_UNKNOWN;
    if (quality & QUALITY_IMPLAUSIBLE)
        return COVERAGE_IMPLAUSIBLE;
    if (quality & QUALITY_PARTIAL)
        return COVERAGE_PARTIAL;
    return quality & QUALITY_SCALED ? COVERAGE_SCALED : COVERAGE_EXACT;
}

void coverage_add(struct coverage *coverage, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct count *counts = rows_at(&snapshot->processes, i)->counts;
        for (size_t event = 0; event < snapshot->events; event++)
            coverage->time[event][class_of(counts[event].quality)] +=
                (double)counts[EVENT_TASK_CLOCK].value;
    }
}

double coverage_share(const struct coverage *coverage, size_t event, enum coverage_class class)
{
    double all = 0;
    for (int i = 0; i < COVERAGE_CLASSES; i++)
        all += coverage->time[event][i];
    return all > 0 ? coverage->time[event][class] / all : -1;
}
