/* Encodes events that are written in perf's PMU/TERM=VALUE/ form, from the PMU's sysfs files. */
#pragma once

#include "event/core_pmus.h"
#include "event/event.h"

/*
 * Encodes "PMU/TERMS/". A term is a format field of the PMU, one of its named events, config,
 * config1, config2, rHEX, or name=NAME. On a hybrid CPU, the PMU "cpu" means every kind of core.
 */
bool pmu_terms_encode(const struct core_pmus *cores, const char *pmu, const char *terms,
                      struct event *event, struct error *error);

/* Resolves a bare name from the "events" folder of the core PMUs. */
enum lookup pmu_terms_resolve_alias(const struct core_pmus *cores, const char *name,
                                    struct event *event, struct error *error);

bool pmu_terms_list(const struct core_pmus *cores, const struct lister *lister,
                    struct error *error);
