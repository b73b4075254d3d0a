/* Turns the time for which a group's tasks ran into its counts and times. */
#pragma once

#include "group.h"

/*
 * Takes the real group's enabled time and values. All the time since the last call is shared out
 * as the PMU is claimed now.
 */
void counting_advance(struct group *group, uint64_t real_time, const uint64_t *real_values);
