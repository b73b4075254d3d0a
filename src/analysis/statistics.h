/* What the searches for spikes, shifts and slowdowns have in common. */
#pragma once

#include <stddef.h>

/* The two sides of a comparison. */
enum { BEFORE, AFTER, SIDES };

/* A share of one CPU. The ratios of a task that ran for less than this are mostly noise. */
#define ACTIVITY_MIN 0.02

/* Sorts the numbers, of which there must be some. Of two in the middle, it returns the higher. */
double statistics_median(double *numbers, size_t length);

/* The sum of the weights of some pairs of numbers, and the weighted sums of x, y and their
 * products. */
struct paired_sums {
    double weight, x, y, xx, yy, xy;
};

/* Pearson's coefficient, or 0 if x or y never changes. */
double statistics_correlation(struct paired_sums sums);
