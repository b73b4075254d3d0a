#include "view/quota_format.h"

#include "util/clock.h"
#include "util/text.h"

void format_quota_size(char *text, size_t size, const struct quota *quota)
{
    if (quota->limit <= quota->period)
        text_format(text, size, "%.3g%% of a CPU", 100 * quota_cpus(quota));
    else
        text_format(text, size, "%.4g CPUs", quota_cpus(quota));
}

void format_quota(char *text, size_t size, const struct quota *quota)
{
    format_quota_size(text, size, quota);
    text_append(text, size, " (%g ms every %g ms), set on %s", (double)quota->limit / MILLISECOND,
                (double)quota->period / MILLISECOND, quota->cgroup);
}
