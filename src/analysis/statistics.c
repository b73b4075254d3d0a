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
