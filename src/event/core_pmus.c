#include "event/core_pmus.h"

#include <stdlib.h>
#include <string.h>

#include "util/name_match.h"
#include "util/text.h"

static int by_type(const void *a, const void *b)
{
    return COMPARE(((const struct core *)a)->type, ((const struct core *)b)->type);
}

/* The kernel calls a lone core PMU "cpu" on x86, and gives any other a file that lists its CPUs. */
bool cores_find(struct cores *cores, const char *devices, struct error *error)
{
    struct sysfs sysfs = {.devices = devices};
    struct folder pmus = sysfs_list(&sysfs, ".", ".");
    *cores = (struct cores){.devices = devices};
    for (int i = 0; i < pmus.length && cores->length < CORE_KINDS_MAX; i++) {
        const char *name = pmus.entries[i]->d_name;
        struct core *core = &cores->kinds[cores->length];
        char cpus[8];
        /* A hybrid model has a PMU for each kind, even for one of which it has no core online. */
        bool is_core = strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0 ||
                       (sysfs_read(&sysfs, name, ".", "cpus", cpus, sizeof cpus) && cpus[0]);
        text_copy(core->name, sizeof core->name, name);
        cores->length += is_core && sysfs_read_type(&sysfs, name, &core->type);
    }
    folder_free(pmus);
    qsort(cores->kinds, cores->length, sizeof cores->kinds[0], by_type);
    return sysfs_check(&sysfs, error);
}

int cores_named(const struct cores *cores, const char *name)
{
    for (size_t i = 0; i < cores->length; i++)
        if (name_equal(cores->kinds[i].name, name))
            return (int)i;
    return -1;
}

/* Should a list be unreadable, the kernel refuses the first kind's events on another's CPU. */
size_t cores_kind_of(const struct cores *cores, unsigned cpu)
{
    struct sysfs sysfs = {.devices = cores->devices};
    for (size_t kind = 1; kind < cores->length; kind++) {
        char text[4096] = "";
        const char *list = text;
        sysfs_read(&sysfs, cores->kinds[kind].name, ".", "cpus", text, sizeof text);
        for (unsigned long first, last; sysfs_next_range(&list, &first, &last);)
            if (cpu >= first && cpu <= last)
                return kind;
    }
    return 0;
}
