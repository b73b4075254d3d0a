/* The first pass over a recording: its totals, and how much of it can be trusted. */
#pragma once

#include "analysis/time_series.h"
#include "data/coverage.h"
#include "model/model.h"
#include "store/reader.h"

/* All zeros is an empty one. */
struct survey {
    struct origin origin; /* of the first run, but with the events that only later ones have */
    struct origin first;
    struct origin latest;
    size_t runs;
    size_t finished_runs; /* those that have a command from its start to its own end */
    struct run_coverage {
        bool finished;
        bool lost_samples;
    } coverage[COURSE_STEPS_MAX]; /* of the first so many runs */
    struct model model;           /* for its totals */
    uint64_t samples;
    struct period period;
    struct damage damage;
    struct worths worths;
};

/* Free it after a failure too. It fails if there is no sample. */
bool survey_run(struct survey *survey, struct reader *reader, struct error *error);

/* The next sample, or NULL at the end of what there is so far, or after an error. */
struct sample *survey_read(struct reader *reader, struct error *error);
void survey_free(struct survey *survey);
