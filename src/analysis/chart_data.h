/* The numbers of a report's charts: the whole recording, and the time around each incident. */
#pragma once

#include "analysis/incidents.h"
#include "analysis/recording_summary.h"

enum { CHART_STEPS = 360, CHART_SERIES_MAX = 3, CHARTED_INCIDENTS_MAX = 10 };

/* All but IPC and the misses per second are in percent of one CPU. */
enum figure {
    FIGURE_CPU,
    FIGURE_WAIT,
    FIGURE_IPC,
    FIGURE_MISSES,
    FIGURE_TAKEN, /* the time in which the target ran while the chart's first target waited */
    FIGURE_QUOTA,
    FIGURE_IO,
    FIGURE_INTERRUPTS,
    FIGURE_STEAL,
};

struct chart_series {
    struct target target;
    enum figure figure;
    bool is_cause;
    struct chart_step {
        double amount;
        double extent; /* what the amount is divided by; 0 if no interval had a value */
        unsigned quality;
    } steps[CHART_STEPS];
};

/* Its series share one time axis, which is divided into steps of equal length. */
struct chart_data {
    struct period period;
    size_t length;
    struct chart_series series[CHART_SERIES_MAX];
};

struct report_charts {
    struct chart_data whole;
    size_t length;
    struct chart_data incidents[CHARTED_INCIDENTS_MAX]; /* in the order of the incidents */
};

/* Reads the recording once more. `charts` must be all zeros, and points into the incidents. */
bool report_charts_fill(struct report_charts *charts, const struct incidents *incidents,
                        const struct summary *summary, struct reader *reader, struct error *error);

struct value chart_step_value(const struct chart_step *step);
