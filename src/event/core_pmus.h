/* The PMUs of the CPU's cores: none, one, or on a hybrid CPU one for each kind. */
#pragma once

#include "event/pmu_sysfs.h"

enum { CORE_KINDS_MAX = 4, PMU_NAME_SIZE = 64 };

struct cores {
    const char *devices;
    size_t length;
    struct core {
        char name[PMU_NAME_SIZE];
        uint32_t type;
    } kinds[CORE_KINDS_MAX]; /* by type */
};

bool cores_find(struct cores *cores, const char *devices, struct error *error);

static inline bool cores_are_hybrid(const struct cores *cores)
{
    return cores->length > 1;
}

/* The index of the kind with this name, or -1. */
int cores_named(const struct cores *cores, const char *name);

/* The index of a CPU's kind; 0 unless the CPU is hybrid. */
size_t cores_kind_of(const struct cores *cores, unsigned cpu);
