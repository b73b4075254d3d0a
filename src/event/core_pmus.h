/* The PMUs of the CPU's cores: none, one, or on a hybrid CPU one for each kind of core. */
#pragma once

#include "event/pmu_sysfs.h"

enum { CORE_KINDS_MAX = 4, PMU_NAME_SIZE = 64 };

struct core_pmus {
    const char *devices; /* the sysfs folder of the PMUs, which tests replace */
    size_t length;
    struct core_pmu {
        char name[PMU_NAME_SIZE];
        uint32_t type;
        unsigned first_cpu;
    } kinds[CORE_KINDS_MAX]; /* sorted by type */
};

bool core_pmus_find(struct core_pmus *cores, const char *devices, struct error *error);

static inline bool core_pmus_are_hybrid(const struct core_pmus *cores)
{
    return cores->length > 1;
}

/* Whether the cores have Arm's architectural PMU. Apple's cores, for example, have their own. */
bool core_pmus_are_arm(const struct core_pmus *cores);

/* Returns the index in `kinds` of the PMU with this name, or -1. */
int core_pmus_index(const struct core_pmus *cores, const char *name);

/* Returns the index in `kinds` of a CPU's PMU, which is 0 unless the CPU is hybrid. */
size_t core_pmus_kind_of(const struct core_pmus *cores, unsigned cpu);
