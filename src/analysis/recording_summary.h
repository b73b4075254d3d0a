/* The first pass over a recording: its totals, and how much of it can be trusted. */
#pragma once

#include "analysis/time_series.h"
#include "data/coverage.h"
#include "model/model.h"
#include "store/reader.h"

/* All zeros is an empty summary. */
struct summary {
    struct run_header header; /* the first run's, plus the events that only later runs have */
    struct run_header first;
    struct run_header latest;
    size_t runs;
    size_t finished_runs; /* the runs that counted a command from its start to its own end */
    struct run_outcome {
        bool finished;
        bool lost_snapshots;
    } outcomes[TIME_SERIES_STEPS_MAX]; /* of each run, as far as they fit */
    struct model model;                /* for its totals */
    uint64_t snapshots;
    struct period period;
    struct damage damage;
    struct coverage coverage;
};

/* Fails if the recording has no snapshot. Free the summary after a failure too. */
bool summary_run(struct summary *summary, struct reader *reader, struct error *error);

/* Gets the model after each snapshot was added to it, and the run that the snapshot is of. */
typedef void snapshot_visitor(void *context, const struct run *run, struct model *model);

/* Reads the summary's snapshots once more, into a model that keeps `history` nanoseconds. */
bool summary_reread(const struct summary *summary, struct reader *reader, int64_t history,
                    snapshot_visitor *visit, void *context, struct error *error);

/* The next snapshot. Returns NULL at the present end of the recording, or after an error. */
struct snapshot *summary_read(struct reader *reader, struct error *error);
void summary_free(struct summary *summary);
