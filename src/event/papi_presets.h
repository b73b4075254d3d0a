/*
 * Starts and stops PAPI, and resolves its preset events, such as PAPI_L2_DCM.
 *
 * PAPI and libpfm4 keep their state for a single thread. So the main thread resolves all names and
 * stops both libraries before the sampler's thread starts.
 */
#pragma once

#include "event/event.h"

/* Starts PAPI if it has not started. Fails with PAPI's reason if it cannot count here. */
bool papi_library_start(struct error *error);

/* Stops both PAPI and libpfm4. */
void papi_library_stop(void);

bool papi_preset_is_name(const char *name);

/* A preset that PAPI knows but cannot count here is found, and marked as unsupported. */
enum lookup papi_preset_resolve(const char *name, bool hybrid, struct event *event,
                                struct error *error);

/* Lists the presets that PAPI defines for this CPU. */
void papi_preset_list(const struct lister *lister);

/*
 * Finds the weight of each of a preset's `count` native events, from PAPI's `derived` and `postfix`
 * fields. Returns false if the preset is not a sum with integer weights, such as a rate.
 */
bool papi_preset_weights(const char *derived, const char *postfix, size_t count, int *weights);
