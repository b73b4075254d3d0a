/* Finds the processes that got busier when a target slowed down. That is no proof of cause. */
#pragma once

#include "analysis/suspect.h"

/*
 * Returns the number of suspects, which is 0 unless the evidence is strong. The likeliest comes
 * first, and each has a reference to its entity. The slowdown may lose its other episodes.
 */
size_t correlation_find_suspects(struct suspect suspects[SUSPECTS_MAX], struct slowdown *slowdown,
                                 const struct target *victim, const struct model *model);
