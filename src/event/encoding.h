/* The encoding of one counter: the numbers that perf_event_open is given for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPEC_SIZE = 192 };

/* Privilege levels, as flags. With neither flag, a counter counts every level that is allowed. */
enum level { LEVEL_USER = 1, LEVEL_KERNEL = 2 };

/* Whether a CPU runs a virtual machine's own code, as flags. With neither, a counter counts both.
 */
enum vm_mode { VM_GUEST = 1, VM_HOST = 2 };

/* The PMU counters that can count an event, from an event file. All zeros: any general counter. */
struct constraint {
    uint32_t general; /* a bit for each general-purpose counter */
    uint32_t fixed;
    uint32_t extra_reg;  /* the address of the MSR that holds config1, or 0 */
    bool has_second_reg; /* the event can use the next MSR instead */
};

struct encoding {
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    bool hardware; /* it occupies one of a core's PMU counters */
    bool common;   /* every program causes this event, so a count of 0 is wrong */
    bool rare;     /* the table of CPUs says that a true count can be 0 */
    unsigned levels;
    unsigned vm_modes;
    uint32_t only_pmu; /* on a hybrid CPU, the type of the only PMU that has it; else 0 */
    struct constraint constraint;
    char native[SPEC_SIZE]; /* the name that is shown to the user */
    bool for_papi;          /* PAPI accepts `native` as a name */
};

/* Whether this is a CPU-specific code, under PERF_TYPE_RAW or under the type of a core PMU. */
static inline bool encoding_is_raw(const struct encoding *encoding)
{
    enum { TYPE_RAW = 4 }; /* libpfm4's header and the kernel's cannot both be included */
    return encoding->hardware && encoding->type >= TYPE_RAW;
}

static inline bool encoding_has_modifiers(const struct encoding *encoding)
{
    return encoding->levels || encoding->vm_modes;
}

static inline bool encoding_equal(const struct encoding *a, const struct encoding *b)
{
    return (a->type == b->type || (encoding_is_raw(a) && encoding_is_raw(b))) &&
           a->config == b->config && a->config1 == b->config1 && a->config2 == b->config2 &&
           a->levels == b->levels && a->vm_modes == b->vm_modes && a->only_pmu == b->only_pmu;
}
