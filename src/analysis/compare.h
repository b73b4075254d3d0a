/* Decides whether a metric differs between two recordings. doc/compare.md has the method. */
#pragma once

#include "analysis/recording_analysis.h"
#include "analysis/statistics.h"

struct side {
    struct summary summary;
    struct analysis analysis; /* of the same targets on both sides */
};

/* One target in both recordings, with the facts that hold for all its metrics. */
struct compared_target {
    const struct side *sides;
    size_t target;
    bool job;     /* both recordings have all of its work, so totals are compared, not rates */
    double drift; /* the share by which the machine's own speed may have differed */
};

struct compared_target compare_prepare(const struct side *sides, size_t target);

/* Why a verdict is unknown. */
enum unknown_reason {
    UNKNOWN_NONE,
    UNKNOWN_DIFFERENT_EVENTS,
    UNKNOWN_NOT_COUNTED, /* in one of the recordings */
    UNKNOWN_NO_WHOLE_RUN,
    UNKNOWN_FEW_INTERVALS,
    UNKNOWN_REASONS,
};

enum { SUMMED_NONE = -1, SUMMED_DURATION = -2 };

struct comparison {
    int summed; /* the event whose totals are compared in place of the metric, or one of the above
                 */
    struct difference difference; /* its margin is the noise, which has a floor */
    enum unknown_reason why_unknown;
    size_t runs_left_out[SIDES]; /* of a job: the runs that were not counted in full */
};

struct comparison compare_metric(const struct compared_target *compared,
                                 const struct metric *metric);

/* The lengths of the runs of a launched command. The target must be a job. */
struct comparison compare_wall_time(const struct compared_target *compared);
