/* The statistics that the searches in a history and the comparisons share. */
#pragma once

#include "metric/metric.h"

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

/* The running weighted mean and variance of values that are added one by one. */
struct moments {
    size_t length;
    double weight;
    double mean;
    double squares;
};

/* Ignores an unknown value. */
void moments_add(struct moments *moments, struct value value, double weight);
double variance_of_mean(const struct moments *moments);

/* The level of every confidence interval. It is high enough to allow for repeated looks. */
#define CONFIDENCE_TEXT "99.5%"

/* The variance of a mean, and the number of values that it rests on. */
struct error_term {
    double variance;
    size_t length;
};

/* Half the width of the confidence interval of a mean, or of a sum or difference of several. */
double margin_of(const struct error_term *terms, size_t count);

enum verdict { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_LOWER, VERDICT_HIGHER, VERDICTS };

/* How a value changed. The margin is not set if the verdict is unknown. */
struct difference {
    struct value values[SIDES];
    double margin; /* of the change */
    enum verdict verdict;
    bool is_least; /* the value before is only an upper bound, so the rise may be larger */
};

static inline double difference_rise(const struct difference *difference)
{
    return difference->values[AFTER].number - difference->values[BEFORE].number;
}

/* Sets the verdict. A change counts only if it is larger than the margin. */
void difference_judge(struct difference *difference);
