/* The second pass over a recording: what a few subjects did in it, and when. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/recording_summary.h"
#include "analysis/slowdown_list.h"
#include "analysis/time_series.h"

enum { STUDY_SUBJECTS_MAX = 33, STUDY_METRICS_MAX = 3, STUDY_BUSY_PERCENT = 10 };

/* The intervals in which two subjects were both busy. */
struct overlap {
    size_t subjects[2];
    int64_t duration;
    struct period period;
    struct cpu_mask cpus[2];
    struct cpu_mask shared; /* those that both used within one interval */
};

/* Set the fields down to `min_cpu`, and zero the rest. */
struct study {
    size_t length;
    struct subject subjects[STUDY_SUBJECTS_MAX];
    bool crowded;        /* more were wanted than there is room for */
    size_t metric_count; /* with none, only the courses are made */
    const struct metric *metrics[STUDY_METRICS_MAX];
    double min_cpu; /* in percent; an interval below it is in no spread of a task */

    struct course courses[STUDY_SUBJECTS_MAX];
    struct course runs[STUDY_SUBJECTS_MAX]; /* with a step for each run, as far as there is room */
    uint64_t run;
    struct spread spreads[STUDY_SUBJECTS_MAX][STUDY_METRICS_MAX];
    struct overlap overlaps[STUDY_SUBJECTS_MAX][STUDY_SUBJECTS_MAX]; /* by the lower index first */
    struct falls falls;
};

/* Adds a subject, unless it has that already, or has no room. */
void study_add(struct study *study, struct subject subject);

/* Reads again what the survey has read. Free it after a failure too. */
bool study_run(struct study *study, const struct survey *survey, struct reader *reader,
               struct error *error);
void study_free(struct study *study);
