/* The second pass over a recording: what a few targets did in it, and when. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/recording_summary.h"
#include "analysis/slowdown_list.h"
#include "analysis/time_series.h"

enum { ANALYSIS_TARGETS_MAX = 33, ANALYSIS_METRICS_MAX = 3, ANALYSIS_BUSY_PERCENT = 10 };

/* A comparison adds the total to its targets even if it has the most. */
enum { ANALYSIS_SLOTS = ANALYSIS_TARGETS_MAX + 1 };

/* The intervals in which two targets were both busy. */
struct overlap {
    size_t targets[2];
    int64_t duration;
    struct period period;
    struct cpu_mask cpus[2];
    struct cpu_mask shared; /* the CPUs that both used within one interval */
};

/* Set the fields down to `min_cpu`, and zero the rest. */
struct analysis {
    size_t length;
    struct target targets[ANALYSIS_SLOTS];
    bool overflowed; /* more targets were added than fit */
    bool finds_slowdowns;
    size_t program_count;
    struct target programs[ANALYSIS_SLOTS]; /* these are only searched for slowdowns */
    size_t metric_count;                    /* of the histograms */
    const struct metric *metrics[ANALYSIS_METRICS_MAX];
    double min_cpu; /* in percent; a task's histograms leave out intervals with less CPU */

    struct time_series series[ANALYSIS_SLOTS];
    struct time_series runs[ANALYSIS_SLOTS]; /* one step for each run, as far as they fit */
    uint64_t run;
    struct histogram histograms[ANALYSIS_SLOTS][ANALYSIS_METRICS_MAX];
    struct overlap overlaps[ANALYSIS_SLOTS][ANALYSIS_SLOTS]; /* the lower index comes first */
    struct slowdown_list slowdowns;
};

/* Adds a target, unless the analysis has it already or is full. */
void analysis_add(struct analysis *analysis, struct target target);

/* Adds the row of a program to `programs`, unless its only process is a target already. */
void analysis_add_program(struct analysis *analysis, const struct row *row);

/* Whether this points to one of `targets`, and not to one of `programs`. */
bool analysis_has_row(const struct analysis *analysis, const struct target *target);

/*
 * Reads the snapshots that the summary has read once more. Free the analysis after a failure too.
 */
bool analysis_run(struct analysis *analysis, const struct summary *summary, struct reader *reader,
                  struct error *error);
void analysis_free(struct analysis *analysis);
