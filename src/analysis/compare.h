/* Decides whether a metric differs between two recordings. doc/recording.md has the method. */
#pragma once

#include "analysis/recording_analysis.h"

enum { BEFORE, AFTER, SIDES };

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

enum verdict { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_LOWER, VERDICT_HIGHER, VERDICTS };

/* Why a verdict is unknown. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_UNLIKE_EVENTS,
    OBSTACLE_NOT_COUNTED, /* in one of the recordings */
    OBSTACLE_NO_WHOLE_RUN,
    OBSTACLE_FEW_INTERVALS,
    OBSTACLES,
};

struct comparison {
    int summed; /* the event whose totals are compared, in place of the metric; else -1 */
    struct value values[SIDES];
    double noise; /* the smallest significant difference; not set if the verdict is unknown */
    enum verdict verdict;
    enum obstacle obstacle;
    size_t runs_left_out[SIDES]; /* of a job: the runs that were not counted in full */
};

struct comparison compare_metric(const struct compared_target *compared,
                                 const struct metric *metric);
