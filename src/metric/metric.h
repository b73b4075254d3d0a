/* A value that is derived from counts, as a program for a small stack machine. */
#pragma once

#include "data/run_info.h"

enum { METRIC_STEPS_MAX = 128, METRIC_NUMBERS_MAX = 24 };

enum operation {
    OP_NUMBER, /* these three push: the number or the event with the step's index, or seconds */
    OP_EVENT,
    OP_INTERVAL,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_MIN,
    OP_MAX,
    OP_IF,
    OP_LIMIT, /* the value is implausible if it is above the number with the step's index */
};

struct metric {
    uint8_t length;
    uint8_t number_count;
    struct metric_step {
        uint8_t operation;
        uint8_t index;
    } steps[METRIC_STEPS_MAX];
    double numbers[METRIC_NUMBERS_MAX];
    struct event_mask events; /* that it reads */
    bool ratio; /* it divides by an event, and so says little of a task that barely ran */
};

struct value {
    double number; /* 0 if unknown */
    unsigned quality;
};

/* An event for each second. */
struct metric metric_of_rate(size_t event);

/* A result is unknown, or inexact, if any input is that it depends on. */
struct value metric_evaluate(const struct metric *metric, const struct count *counts,
                             int64_t duration);

/* The first of its events that cannot be counted in this run, or NULL. */
const struct run_event *metric_missing_event(const struct metric *metric, const struct run *run);
