#include "analysis/benchmark.h"

#include <math.h>

/* Without gates, a time is known well enough to within either of these shares. */
static const double margin_of_baseline = 0.02;
static const double margin_of_change = 1.0 / 3;

/* The CPU time of a command that mostly sleeps is noisy, and of little interest. */
static const double least_cpu_of_wall = 0.1;

static void add_value(struct measurements *to, struct count count, struct count baseline)
{
    double value = (double)count.value;
    to->least = to->values.length > 0 ? fmin(to->least, value) : value;
    to->most = fmax(to->most, value);
    to->quality |= count.quality;
    moments_add(&to->values, (struct value){.number = value}, 1);
    moments_add(&to->differences, (struct value){.number = value - (double)baseline.value}, 1);
}

void benchmark_add_round(struct benchmark *benchmark, const struct run_result *results)
{
    benchmark->rounds++;
    for (size_t m = 0; m < benchmark->measure_count; m++) {
        bool whole = true;
        for (size_t i = 0; i < benchmark->command_count; i++)
            whole &= !(results[i].counts[m].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL));
        for (size_t i = 0; whole && i < benchmark->command_count; i++)
            add_value(&benchmark->measures[m].of[i], results[i].counts[m], results[0].counts[m]);
    }
}

struct value measurements_mean(const struct measurements *measurements)
{
    return (struct value){measurements->values.mean, measurements->values.length > 0
                                                         ? measurements->quality
                                                         : QUALITY_NOT_ATTACHED};
}

struct difference measure_difference(const struct measure *measure, size_t command)
{
    const struct measurements *before = &measure->of[0];
    const struct measurements *after = &measure->of[command];
    struct difference difference = {
        .values = {measurements_mean(before), measurements_mean(after)}};
    if (measurements_are_bounds(measure, 0) && measurements_are_bounds(measure, command))
        difference.values[AFTER].quality |= QUALITY_UNDEFINED;
    if (after->values.length < BENCHMARK_ROUNDS_MIN ||
        !quality_known(difference.values[AFTER].quality))
        return difference;
    /* The ratio of the means is as uncertain as the mean of `after - ratio * before`. */
    double ratio = before->values.mean > 0 ? after->values.mean / before->values.mean : 1;
    double variance = ratio * variance_of_mean(&after->differences) +
                      (1 - ratio) * variance_of_mean(&after->values) +
                      ratio * (ratio - 1) * variance_of_mean(&before->values);
    difference.margin = margin_of(&(struct error_term){fmax(variance, 0), after->values.length}, 1);
    difference_judge(&difference);
    difference.is_least = measurements_are_bounds(measure, 0);
    if (difference.is_least && difference.verdict != VERDICT_HIGHER)
        difference.verdict = VERDICT_UNKNOWN;
    return difference;
}

/* A measure that is unknown does not get known by waiting. */
static double uncertainty_of(const struct difference *difference, double needed)
{
    bool settled = difference->verdict == VERDICT_UNKNOWN || difference->margin == 0;
    return settled ? 0 : difference->margin / needed;
}

static double uncertainty_of_command(const struct benchmark *benchmark, size_t command)
{
    const struct gates *gates = benchmark->gates;
    double most = 0;
    for (size_t i = 0; i < gates->length; i++) {
        struct difference change =
            measure_difference(&benchmark->measures[benchmark->gated[i]], command);
        double limit = change.values[BEFORE].number * (1 + gates->items[i].percent / 100);
        most = fmax(most, uncertainty_of(&change, fabs(change.values[AFTER].number - limit)));
    }
    double wall = benchmark->measures[MEASURE_OF_WALL].of[0].values.mean;
    for (size_t m = MEASURE_OF_WALL; gates->length == 0 && m <= MEASURE_OF_CPU; m++) {
        struct difference change = measure_difference(&benchmark->measures[m], command);
        double before = change.values[BEFORE].number;
        double needed =
            fmax(margin_of_baseline * before, margin_of_change * fabs(difference_rise(&change)));
        if (before >= least_cpu_of_wall * wall)
            most = fmax(most, uncertainty_of(&change, needed));
    }
    return most;
}

double benchmark_uncertainty(const struct benchmark *benchmark)
{
    double most = 0;
    for (size_t command = 1; command < benchmark->command_count; command++)
        most = fmax(most, uncertainty_of_command(benchmark, command));
    return most;
}
