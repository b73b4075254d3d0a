/*
 * PAPI's start and end, and its presets, such as PAPI_L2_DCM. PAPI and libpfm4 keep their state
 * for one thread. So the main thread resolves all names, and stops both, before the sampler's
 * starts.
 */
#pragma once

#include "event/encoding.h"
#include "util/error.h"

/* Starts PAPI if it has not started. Fails with PAPI's reason if it cannot count here. */
bool preset_start_papi(struct error *error);

/* Stops libpfm4 too. */
void preset_stop_papi(void);

bool preset_is_name(const char *name);

/* One that PAPI knows but cannot count here has an obstacle. */
enum lookup preset_resolve(const char *name, bool hybrid, struct event *event, struct error *error);

/* The presets that PAPI defines for this CPU. */
void preset_list(const struct lister *lister);

/*
 * The weight of each of `count` native events in a preset, from PAPI's `derived` and `postfix`
 * fields. Returns false if the preset is not a sum with whole weights, as a rate is not.
 */
bool preset_weights(const char *derived, const char *postfix, size_t count, int *weights);
