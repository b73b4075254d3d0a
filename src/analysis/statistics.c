#include "analysis/statistics.h"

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
