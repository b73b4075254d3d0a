#include "analysis/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "util/macros.h"

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double statistics_median(double *numbers, size_t length)
{
    qsort(numbers, length, sizeof *numbers, ascending);
    return numbers[length / 2];
}

double statistics_correlation(struct paired_sums sums)
{
    double spread =
        (sums.xx - sums.x * sums.x / sums.weight) * (sums.yy - sums.y * sums.y / sums.weight);
    return spread > 0 ? fmin((sums.xy - sums.x * sums.y / sums.weight) / sqrt(spread), 1) : 0;
}

void moments_add(struct moments *moments, struct value value, double weight)
{
    if (!quality_known(value.quality) || weight <= 0)
        return;
    double away = value.number - moments->mean;
    moments->length++;
    moments->weight += weight;
    moments->mean += away * weight / moments->weight;
    moments->squares += weight * away * (value.number - moments->mean);
}

double variance_of_mean(const struct moments *moments)
{
    return moments->length > 1 ? moments->squares / moments->weight / (double)(moments->length - 1)
                               : 0;
}

/*
 * `spread` is the inverse of Welch's degrees of freedom. From 2 degrees on, the polynomial is
 * within 2% of Student's quantile.
 */
double margin_of(const struct error_term *terms, size_t count)
{
    double variance = 0;
    double spread = 0;
    for (size_t i = 0; i < count; i++)
        variance += terms[i].variance;
    for (size_t i = 0; i < count && variance > 0; i++)
        spread += pow(terms[i].variance / variance, 2) / (double)(terms[i].length - 1);
    return (2.81 + 6.3 * spread + 17 * pow(spread, 2) + 62 * pow(spread, 4)) * sqrt(variance);
}

void difference_judge(struct difference *difference)
{
    double rise = difference_rise(difference);
    difference->verdict = fabs(rise) <= difference->margin ? VERDICT_SAME
                          : rise > 0                       ? VERDICT_HIGHER
                                                           : VERDICT_LOWER;
}
