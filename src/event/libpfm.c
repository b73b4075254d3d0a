#include "event/libpfm.h"

#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

static bool get_event_info(int index, pfm_event_info_t *event, pfm_pmu_info_t *pmu)
{
    *event = (pfm_event_info_t){.size = sizeof *event};
    *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
    return index >= 0 && pfm_get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS &&
           pfm_get_pmu_info(event->pmu, pmu) == PFM_SUCCESS;
}

static void list_event(const pfm_event_info_t *event, const char *prefix,
                       const struct lister *lister)
{
    char name[SPEC_SIZE];
    bool masked = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        text_format(name, sizeof name, "%s%s:%s", prefix, event->name, mask.name);
        lister->take(lister->context, name, "libpfm4", mask.desc);
        masked = true;
    }
    text_format(name, sizeof name, "%s%s", prefix, event->name);
    if (!masked)
        lister->take(lister->context, name, "libpfm4", event->desc);
}

/* Tells an unknown event from a known event whose umask or modifier is wrong or missing. */
static enum lookup explain_failure(const char *name, int status, struct error *error)
{
    char base[SPEC_SIZE];
    const char *pmu_end = strstr(name, "::");
    size_t skip = pmu_end ? (size_t)(pmu_end + 2 - name) : 0;
    text_copy(base, MIN(skip + strcspn(name + skip, ":.") + 1, sizeof base), name);
    pfm_event_info_t event;
    pfm_pmu_info_t pmu;
    if (status == PFM_ERR_NOTFOUND || !get_event_info(pfm_find_event(base), &event, &pmu))
        return LOOKUP_UNKNOWN;
    struct nearest nearest = {.typed = name + skip};
    list_event(&event, "", &(struct lister){lister_offer_nearest, &nearest});
    return lookup_invalid(error, "%s%s", pfm_strerror(status), nearest_suggestion(&nearest));
}

static bool has_modifier(const char *name, const char *modifier)
{
    char item[SPEC_SIZE];
    while (text_next_item(&name, ":.", item, sizeof item))
        if (name_equal(item, modifier))
            return true;
    return false;
}

enum lookup libpfm_resolve(const char *name, struct event *event, struct error *error)
{
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    /* libpfm4 would stop at a comma, and silently ignore the rest. */
    if (pfm_initialize() != PFM_SUCCESS || strchr(name, ','))
        return LOOKUP_UNKNOWN;
    int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    pfm_event_info_t info;
    pfm_pmu_info_t pmu;
    if (status != PFM_SUCCESS || !get_event_info(argument.idx, &info, &pmu))
        return explain_failure(name, status, error);
    /* libpfm4 takes any word of r and hex letters, such as "ref", for a raw code. */
    if (info.pmu == PFM_PMU_PERF_EVENT_RAW && !strpbrk(name, "0123456789"))
        return LOOKUP_UNKNOWN;

    if (attr.exclude_kernel && attr.exclude_user)
        return lookup_invalid(error, "it leaves out both user level and kernel level");
    if (has_modifier(name, "mg=0") || has_modifier(name, "mh=0"))
        return lookup_invalid(error, "libpfm4 takes mg=0 and mh=0 for 1; write :G or :H instead");
    struct encoding *encoding = event_use_one_counter(event);
    *encoding = (struct encoding){attr.type, attr.config, attr.config1, attr.config2,
                                  .for_papi = attr.type != PERF_TYPE_TRACEPOINT};
    encoding->hardware = pmu.type == PFM_PMU_TYPE_CORE || attr.type == PERF_TYPE_HARDWARE ||
                         attr.type == PERF_TYPE_HW_CACHE || attr.type == PERF_TYPE_RAW;
    if (attr.exclude_kernel != attr.exclude_user)
        encoding->levels = attr.exclude_kernel ? LEVEL_USER : LEVEL_KERNEL;
    /* libpfm4 also sets exclude_guest if the name has neither mg nor mh. */
    if (attr.exclude_host)
        encoding->vm_modes = VM_GUEST;
    else if (attr.exclude_guest && (has_modifier(name, "mh") || has_modifier(name, "mh=1")))
        encoding->vm_modes = VM_HOST;
    text_copy(encoding->native, sizeof encoding->native, name);
    text_copy(event->help, sizeof event->help, info.desc);
    if (pmu.type == PFM_PMU_TYPE_UNCORE)
        event_mark_unsupported(event, REASON_UNCORE);
    return LOOKUP_FOUND;
}

static bool next_core_pmu(pfm_pmu_info_t *pmu, int *id)
{
    while (pfm_initialize() == PFM_SUCCESS && *id < PFM_PMU_MAX) {
        *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
        if (pfm_get_pmu_info((pfm_pmu_t)(*id)++, pmu) == PFM_SUCCESS && pmu->is_present &&
            pmu->type == PFM_PMU_TYPE_CORE && strcmp(pmu->name, "ix86arch") != 0)
            return true;
    }
    return false;
}

void libpfm_list(const struct lister *lister)
{
    pfm_pmu_info_t pmu;
    int cores = 0;
    for (int id = 0; next_core_pmu(&pmu, &id);)
        cores++;
    for (int id = 0; next_core_pmu(&pmu, &id);) {
        char prefix[NAME_SIZE];
        pfm_event_info_t event;
        pfm_pmu_info_t unused;
        text_format(prefix, sizeof prefix, cores > 1 ? "%s::" : "%.0s", pmu.name);
        for (int index = pmu.first_event; get_event_info(index, &event, &unused);
             index = pfm_get_event_next(index))
            list_event(&event, prefix, lister);
    }
}

const char *libpfm_core_name(void)
{
    pfm_pmu_info_t pmu;
    int id = 0;
    return next_core_pmu(&pmu, &id) ? pmu.name : NULL;
}
