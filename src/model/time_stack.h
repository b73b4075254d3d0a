/* A target's time as layers that do not overlap, so that they can be stacked. */
#pragma once

#include "model/metric_history.h"

enum time_layer {
    LAYER_CPU, /* CPU time that could not be split into the next three */
    LAYER_USER,
    LAYER_SYSTEM,
    LAYER_IRQ,
    LAYER_WAIT, /* without the throttled time, if that is known */
    LAYER_THROTTLED,
    LAYER_IO,
    TIME_LAYERS,
};

struct time_stack {
    struct value percent[TIME_LAYERS]; /* of one CPU */
};

struct time_stack time_stack_of(const struct run *run, const struct count *counts,
                                int64_t duration);

/* The sum of the layers that are known. */
double time_stack_height(const struct time_stack *stack);

/*
 * Fills in `length` stacks, the newest last. Each is the mean over `steps` steps of time. All
 * layers are unknown where metric_history_plot would have no value.
 */
void time_stack_plot(const struct model *model, const struct target *target, int64_t step,
                     size_t steps, struct time_stack *stacks, size_t length);
