#include "event/quirks.h"

#include "event/pmu_terms.h"

#include <linux/perf_event.h>
#include <string.h>

/* The event's code is in the low byte of a configuration, and its mask in the next. */
enum { CODE = 0xff, CODE_AND_MASK = 0xffff };

/* The kernel has three codes of 0, for fixed counters. libpfm4 4.13 gives some to other events. */
static bool lacks_code(const struct encoding *encoding)
{
    enum { INSTRUCTIONS = 0x100, REFERENCE_CYCLES = 0x300, SLOTS = 0x400 };
    const char *name = encoding->native;
    switch (encoding->config & CODE_AND_MASK) {
    case INSTRUCTIONS:
        return !strcasestr(name, "inst_retired");
    case REFERENCE_CYCLES:
        return false;
    case SLOTS:
        return !strcasestr(name, ":slots") && !strcasestr(name, ".slots");
    default:
        return (encoding->config & CODE) == 0;
    }
}

static bool has_term(const struct cores *cores, const char *term, struct event *encoded)
{
    struct error ignored;
    *encoded = (struct event){0};
    return pmu_encode(cores, "cpu", term, encoded, &ignored);
}

static const char *on_intel(const struct cores *cores, const struct encoding *encoding)
{
    enum { LATENCY = 0x1cd, ATOM_LATENCY = 0x5d0, ANY_THREAD = 1 << 21 };
    enum { METRIC = 0x8000, METRIC_BITS = 0xf8ff };
    uint64_t code = encoding->config & CODE_AND_MASK;
    struct event unused;
    /* On the first small cores, which have no such threshold, the same code counts divisions. */
    if ((code == LATENCY && has_term(cores, "ldlat", &unused)) ||
        (code == ATOM_LATENCY && encoding->config1))
        return "it counts only while it is sampled";
    /* Inherited, it also takes a privilege without which the task could start no thread. */
    if (encoding->config & ANY_THREAD)
        return "it counts for a whole core, not for a task";
    if ((code & METRIC_BITS) == METRIC)
        return "it is a share of the slots, which pmctop cannot read";
    return encoding->for_papi && lacks_code(encoding) ? "libpfm4 has no valid code for it" : NULL;
}

/* Before Linux 6.9, every Zen got the first one's code for stalls, which the later ones lack. */
static const char *on_later_zen(const struct cores *cores, const struct encoding *encoding)
{
    enum { FIRST_ZEN_STALLS = 0x87 };
    struct event mapped;
    bool stalls = encoding->type == PERF_TYPE_HARDWARE &&
                  (encoding->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
                   encoding->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
    return stalls && has_term(cores, "stalled-cycles-frontend", &mapped) &&
                   (mapped.terms[0].encoding.config & CODE) == FIRST_ZEN_STALLS
               ? "this kernel maps it to an event that this CPU lacks"
               : NULL;
}

const char *quirks_find(const struct cores *cores, enum vendor vendor,
                        const struct encoding *encoding)
{
    enum { LATENCY_REGISTER = 0x3f6 };
    if (encoding->constraint.extra == LATENCY_REGISTER)
        return "it counts only while it is sampled";
    if (cores->length == 0)
        return NULL;
    if (vendor == VENDOR_INTEL && encoding_is_raw(encoding))
        return on_intel(cores, encoding);
    if (vendor == VENDOR_AMD_BEFORE_ZEN && encoding->type == PERF_TYPE_HW_CACHE &&
        (encoding->config & 0xff) == PERF_COUNT_HW_CACHE_LL)
        return "this kernel maps it to L2";
    return vendor == VENDOR_AMD ? on_later_zen(cores, encoding) : NULL;
}
