/* What the searches for spikes, shifts and slowdowns have in common. */
#pragma once

#include <stddef.h>

/* The two sides of a comparison. */
enum { BEFORE, AFTER, SIDES };

/* A share of one CPU. The ratios of a task that ran for less than this are mostly noise. */
#define ACTIVITY_MIN 0.02

/* Sorts the numbers, of which there must be some. Of two in the middle, it returns the higher. */
double statistics_median(double *numbers, size_t length);
