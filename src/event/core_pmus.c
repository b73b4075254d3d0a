#include "event/core_pmus.h"

#include <stdlib.h>
#include <string.h>

#include "util/name_match.h"
#include "util/text.h"

static int by_type(const void *a, const void *b)
{
    return COMPARE(((const struct core_pmu *)a)->type, ((const struct core_pmu *)b)->type);
}

/* A core PMU is called "cpu" on x86 and "cpum_cf" on s390, or else has a file of its CPUs. */
bool core_pmus_find(struct core_pmus *cores, const char *devices, struct error *error)
{
    struct pmu_sysfs sysfs = {.devices = devices};
    struct dir_list pmus = pmu_sysfs_list(&sysfs, ".", ".");
    *cores = (struct core_pmus){.devices = devices};
    for (int i = 0; i < pmus.length && cores->length < CORE_KINDS_MAX; i++) {
        const char *name = pmus.entries[i]->d_name;
        struct core_pmu *core = &cores->kinds[cores->length];
        char cpus[8] = "";
        /* A hybrid model has a PMU for each kind of core, even if no such core is online. */
        bool is_core = strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0 ||
                       (pmu_sysfs_read(&sysfs, name, ".", "cpus", cpus, sizeof cpus) && cpus[0]);
        core->first_cpu = (unsigned)strtoul(cpus, NULL, 10);
        text_copy(core->name, sizeof core->name, name);
        cores->length += is_core && pmu_sysfs_read_type(&sysfs, name, &core->type);
    }
    pmu_sysfs_free_list(pmus);
    qsort(cores->kinds, cores->length, sizeof cores->kinds[0], by_type);
    return pmu_sysfs_check(&sysfs, error);
}

/* The kernel calls those PMUs armv8_pmuv3_0, armv9_cortex_a510 and the like. */
bool core_pmus_are_arm(const struct core_pmus *cores)
{
    return cores->length > 0 && strncmp(cores->kinds[0].name, "armv", strlen("armv")) == 0;
}

int core_pmus_index(const struct core_pmus *cores, const char *name)
{
    for (size_t i = 0; i < cores->length; i++)
        if (name_equal(cores->kinds[i].name, name))
            return (int)i;
    return -1;
}

/* If a CPU list is unreadable the result is 0, and the kernel then refuses the wrong PMU. */
size_t core_pmus_kind_of(const struct core_pmus *cores, unsigned cpu)
{
    struct pmu_sysfs sysfs = {.devices = cores->devices};
    for (size_t kind = 1; kind < cores->length; kind++) {
        char text[4096] = "";
        const char *list = text;
        pmu_sysfs_read(&sysfs, cores->kinds[kind].name, ".", "cpus", text, sizeof text);
        for (unsigned long first, last; pmu_sysfs_next_range(&list, &first, &last);)
            if (cpu >= first && cpu <= last)
                return kind;
    }
    return 0;
}
