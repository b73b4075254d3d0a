/* A metric derives a value from counts. It is a program for a small stack machine. */
#pragma once

#include "data/run_info.h"

enum { METRIC_STEPS_MAX = 128, METRIC_NUMBERS_MAX = 24 };

enum operation {
    OP_NUMBER,   /* pushes numbers[index] */
    OP_EVENT,    /* pushes counts[index] */
    OP_INTERVAL, /* pushes the duration in seconds */
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_DIVIDE_OR_ZERO, /* gives 0 where OP_DIVIDE has no value */
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_MIN,
    OP_MAX,
    OP_IF,
    OP_LIMIT, /* marks the top value as implausible if it is above numbers[index] */
};

struct metric {
    uint8_t length;
    uint8_t number_count;
    struct metric_step {
        uint8_t operation;
        uint8_t index;
    } steps[METRIC_STEPS_MAX];
    double numbers[METRIC_NUMBERS_MAX];
    struct event_mask events; /* the events that the steps read */
    bool ratio; /* it divides by an event, and so says little of a task that barely ran */
};

struct value {
    double number; /* 0 if unknown */
    unsigned quality;
};

/* Returns the metric for an event's count per second. */
struct metric metric_of_rate(size_t event);

/* The result is unknown or inexact if any input that it depends on is. */
struct value metric_evaluate(const struct metric *metric, const struct count *counts,
                             int64_t duration);

/* Returns the first of the metric's events that this run cannot count, or NULL. */
const struct run_event *metric_missing_event(const struct metric *metric, const struct run *run);

/* The same for metrics that compute the same way. */
uint64_t metric_hash(const struct metric *metric);
