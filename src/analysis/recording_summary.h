/* The first pass over a recording: its totals, and how much of it can be trusted. */
#pragma once

#include "analysis/time_series.h"
#include "data/coverage.h"
#include "model/model.h"
#include "store/reader.h"

/* All zeros is an empty one. */
struct summary {
    struct run_header header; /* of the first run, but with the events that only later ones have */
    struct run_header first;
    struct run_header latest;
    size_t runs;
    size_t finished_runs; /* those that have a command from its start to its own end */
    struct run_outcome {
        bool finished;
        bool lost_snapshots;
    } coverage[TIME_SERIES_STEPS_MAX]; /* of the first so many runs */
    struct model model;                /* for its totals */
    uint64_t snapshots;
    struct period period;
    struct damage damage;
    struct coverage coverage_by_event;
};

/* Free it after a failure too. It fails if there is no snapshot. */
bool summary_run(struct summary *summary, struct reader *reader, struct error *error);

/* The next snapshot, or NULL at the end of what there is so far, or after an error. */
struct snapshot *summary_read(struct reader *reader, struct error *error);
void summary_free(struct summary *summary);
