#include "event/quirks.h"

#include <linux/perf_event.h>
#include <string.h>

#include "event/pmu_terms.h"

/* The low byte of `config` is the event code, and the next byte is the umask. */
enum { CODE = 0xff, CODE_AND_MASK = 0xffff };

/* Code 0 is valid for only three fixed-counter events, but libpfm4 4.13 gives it to others too. */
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

static bool has_term(const struct core_pmus *cores, const char *term, struct event *encoded)
{
    struct error ignored;
    *encoded = (struct event){0};
    return pmu_terms_encode(cores, "cpu", term, encoded, &ignored);
}

static const char *find_intel_quirk(const struct core_pmus *cores, const struct encoding *encoding)
{
    enum { LATENCY = 0x1cd, ATOM_LATENCY = 0x5d0, ANY_THREAD = 1 << 21 };
    enum { METRIC = 0x8000, METRIC_BITS = 0xf8ff };
    uint64_t code = encoding->config & CODE_AND_MASK;
    struct event unused;
    /* The first Atom cores have no ldlat term, and there the same code counts divisions. */
    if ((code == LATENCY && has_term(cores, "ldlat", &unused)) ||
        (code == ATOM_LATENCY && encoding->config1))
        return "it counts only while it is sampled";
    /* An inherited AnyThread counter would also stop an unprivileged task from starting threads. */
    if (encoding->config & ANY_THREAD)
        return "it counts for a whole core, not for a task";
    if ((code & METRIC_BITS) == METRIC)
        return "it is a share of the slots, which pmctop cannot read";
    return encoding->for_papi && lacks_code(encoding) ? "libpfm4 has no valid code for it" : NULL;
}

/*
 * Before Linux 6.9, the stall events had Zen 1's codes on every Zen, though later Zens lack them.
 */
static const char *find_zen_quirk(const struct core_pmus *cores, const struct encoding *encoding)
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

const char *quirks_find(const struct core_pmus *cores, enum cpu_vendor vendor,
                        const struct encoding *encoding)
{
    enum { LATENCY_REGISTER = 0x3f6 };
    if (encoding->constraint.extra_reg == LATENCY_REGISTER)
        return "it counts only while it is sampled";
    if (cores->length == 0)
        return NULL;
    if (vendor == VENDOR_INTEL && encoding_is_raw(encoding))
        return find_intel_quirk(cores, encoding);
    if (vendor == VENDOR_AMD_BEFORE_ZEN && encoding->type == PERF_TYPE_HW_CACHE &&
        (encoding->config & 0xff) == PERF_COUNT_HW_CACHE_LL)
        return "this kernel maps it to L2";
    return vendor == VENDOR_AMD ? find_zen_quirk(cores, encoding) : NULL;
}
