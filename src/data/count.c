#include "data/count.h"

const char *quality_name(unsigned bit)
{
    static const char *const names[QUALITY_FLAGS] = {
        "unsupported", "denied", "not_scheduled", "not_attached",
        "undefined",   "scaled", "partial",       "implausible",
    };
    return names[bit];
}

unsigned quality_combine(unsigned a, unsigned b)
{
    return quality_known(a | b) ? a | b : (a | b) & QUALITY_UNKNOWN;
}

static bool is_exact_zero(struct count count)
{
    return count.value == 0 && count.quality == 0;
}

void count_add(struct count *sum, struct count more)
{
    if (is_exact_zero(more))
        return;
    if (is_exact_zero(*sum)) {
        *sum = more;
    } else if (quality_known(sum->quality) == quality_known(more.quality)) {
        sum->value += more.value;
        sum->quality |= more.quality;
    } else {
        *sum = count_partial(quality_known(more.quality) ? more : *sum);
    }
}

void counts_add(struct count *sums, const struct count *more, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (sums[i].quality == more[i].quality)
            sums[i].value += more[i].value;
        else
            count_add(&sums[i], more[i]);
    }
}

struct count count_partial(struct count count)
{
    if (quality_known(count.quality))
        count.quality |= QUALITY_PARTIAL;
    return count;
}

void counts_mark_partial(struct count *counts, size_t length)
{
    for (size_t i = 0; i < length; i++)
        counts[i] = count_partial(counts[i]);
}

struct count count_best(struct count a, struct count b)
{
    if (!quality_known(b.quality))
        return a;
    if (!quality_known(a.quality))
        return b;
    if (!(a.quality & QUALITY_PARTIAL))
        return a;
    return !(b.quality & QUALITY_PARTIAL) || b.value > a.value ? b : a;
}
