/* perf's pmu/term=value/ form of an event. */
#pragma once

#include "event/core_pmus.h"
#include "event/encoding.h"

/*
 * Encodes the terms of "PMU/TERMS/": fields of its format, names of its events, config, config1,
 * config2, rHEX, and name, which sets the event's. On a hybrid CPU, "cpu" is every kind of core.
 */
bool pmu_encode(const struct cores *cores, const char *pmu, const char *terms, struct event *event,
                struct error *error);

/* An event that the cores' PMUs name in their "events" folder. */
enum lookup pmu_resolve_alias(const struct cores *cores, const char *name, struct event *event,
                              struct error *error);

bool pmu_list(const struct cores *cores, const struct lister *lister, struct error *error);
