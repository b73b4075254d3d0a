#include "data/coverage.h"

const char *worth_name(enum worth worth)
{
    static const char *const names[WORTHS] = {"exact", "scaled", "partial", "unknown",
                                              "implausible"};
    return names[worth];
}

static enum worth worth_of(unsigned quality)
{
    if (!quality_known(quality))
        return WORTH_UNKNOWN;
    if (quality & QUALITY_IMPLAUSIBLE)
        return WORTH_IMPLAUSIBLE;
    if (quality & QUALITY_PARTIAL)
        return WORTH_PARTIAL;
    return quality & QUALITY_SCALED ? WORTH_SCALED : WORTH_EXACT;
}

void worths_add(struct worths *worths, const struct sample *sample)
{
    for (size_t i = 0; i < sample->processes.length; i++) {
        const struct count *counts = rows_at(&sample->processes, i)->counts;
        for (size_t event = 0; event < sample->events; event++)
            worths->time[event][worth_of(counts[event].quality)] +=
                (double)counts[EVENT_TASK_CLOCK].value;
    }
}

double worths_share(const struct worths *worths, size_t event, enum worth worth)
{
    double all = 0;
    for (int i = 0; i < WORTHS; i++)
        all += worths->time[event][i];
    return all > 0 ? worths->time[event][worth] / all : -1;
}
