/* What the searches for spikes, shifts and slowdowns have in common. */
#pragma once

#include <stddef.h>

/* A share of one CPU. The ratios of what ran for less are mostly noise. */
#define LEAST_ACTIVITY 0.02

/* Sorts the numbers, of which there is at least one. Of two in the middle, it takes the higher. */
double statistics_median(double *numbers, size_t length);
