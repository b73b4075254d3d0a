#include "analysis/time_series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"
#include "util/alloc.h"
#include "util/macros.h"

enum { LEAST_INTERVALS = 3 };

static const double least_share = 0.2;
static const double least_deviations = 5;

void time_series_init(struct time_series *series, uint64_t intervals, size_t events)
{
    *series = (struct time_series){
        MAX((intervals + TIME_SERIES_STEPS_MAX - 1) / TIME_SERIES_STEPS_MAX, 1), events,
        .counts = xcalloc(TIME_SERIES_STEPS_MAX * events, sizeof *series->counts)};
}

void time_series_add(struct time_series *series, struct time_step interval,
                     const struct count *counts)
{
    time_series_add_to_step(series, series->intervals++ % series->stride == 0, interval, counts);
}

void time_series_add_to_step(struct time_series *series, bool begins, struct time_step interval,
                             const struct count *counts)
{
    if (series->length == 0 || (begins && series->length < TIME_SERIES_STEPS_MAX))
        series->steps[series->length++].start = interval.start;
    series->steps[series->length - 1].duration += interval.duration;
    counts_add(series->counts + (series->length - 1) * series->events, counts, series->events);
}

void time_series_free(struct time_series *series)
{
    free(series->counts);
}

/* Consecutive steps that are taken to have the same level. */
struct plateau {
    int64_t start;
    double duration;
    double steps;
    struct value mean;
};

/* One step's standard deviation, from the median difference, which a few shifts do not move. */
static double noise_of(const struct plateau *plateaus, size_t length)
{
    double differences[TIME_SERIES_STEPS_MAX];
    for (size_t i = 1; i < length; i++)
        differences[i - 1] = fabs(plateaus[i].mean.number - plateaus[i - 1].mean.number);
    /* Normal noise deviates by 1.4826 times its median size. A difference has two steps' noise. */
    return statistics_median(differences, length - 1) * 1.4826 / sqrt(2);
}

static double share_between(const struct plateau *pair)
{
    return fabs(pair[1].mean.number - pair[0].mean.number) /
           fmax(fabs(pair[0].mean.number), fabs(pair[1].mean.number));
}

static bool are_apart(const struct plateau *pair, double noise, double least, uint64_t stride)
{
    double rise = fabs(pair[1].mean.number - pair[0].mean.number);
    return fmin(pair[0].steps, pair[1].steps) * (double)stride >= LEAST_INTERVALS && rise > least &&
           share_between(pair) >= least_share &&
           rise > least_deviations * noise * sqrt(1 / pair[0].steps + 1 / pair[1].steps);
}

/*
 * Joins the two most similar neighbours (Ward's method). Returns false if all pairs are distinct.
 */
static bool join(struct plateau *plateaus, size_t length, double noise, double least,
                 uint64_t stride)
{
    struct plateau *best = NULL;
    double lowest = INFINITY;
    for (struct plateau *pair = plateaus; pair + 1 < plateaus + length; pair++) {
        double rise = pair[1].mean.number - pair[0].mean.number;
        double cost = rise * rise / (1 / pair[0].duration + 1 / pair[1].duration);
        if (cost < lowest && !are_apart(pair, noise, least, stride)) {
            best = pair;
            lowest = cost;
        }
    }
    if (!best)
        return false;
    best->duration += best[1].duration;
    best->steps += best[1].steps;
    best->mean.number +=
        (best[1].mean.number - best->mean.number) * best[1].duration / best->duration;
    best->mean.quality |= best[1].mean.quality;
    memmove(best + 1, best + 2, (size_t)(plateaus + length - best - 2) * sizeof *best);
    return true;
}

size_t time_series_shifts(const struct time_series *series, const struct metric *metric,
                          double least, struct shift shifts[TIME_SERIES_STEPS_MAX])
{
    struct plateau plateaus[TIME_SERIES_STEPS_MAX];
    size_t length = 0;
    for (size_t i = 0; i < series->length; i++) {
        const struct count *counts = time_series_counts(series, i);
        double duration = (double)MAX(series->steps[i].duration, 1);
        struct value value = metric_evaluate(metric, counts, series->steps[i].duration);
        if (quality_known(value.quality) &&
            (!metric->ratio || (double)counts[EVENT_TASK_CLOCK].value >= ACTIVITY_MIN * duration))
            plateaus[length++] = (struct plateau){series->steps[i].start, duration, 1, value};
    }
    if (length < 2)
        return 0;
    double noise = noise_of(plateaus, length);
    while (join(plateaus, length, noise, least, series->stride))
        length--;
    for (size_t i = 0; i + 1 < length; i++)
        shifts[i] = (struct shift){plateaus[i + 1].start, plateaus[i].mean, plateaus[i + 1].mean,
                                   share_between(&plateaus[i]) *
                                       fmin(plateaus[i].duration, plateaus[i + 1].duration)};
    return length - 1;
}
