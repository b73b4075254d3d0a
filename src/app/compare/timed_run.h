/*
 * Measures one run of a command as `perf stat` does: with one set of inherited counters, and the
 * usage that the kernel reports at its end. No sampler runs beside it.
 */
#pragma once

#include "analysis/benchmark.h"
#include "app/compare/launcher.h"
#include "app/setup.h"
#include "collect/engine.h"

struct run_meter {
    struct setup *setup;
    struct scope scope;
    struct engine engine; /* perf, or else proc */
    struct run run;
};

/* Plans the counters for all events of the setup. Call run_meter_close only after a success. */
bool run_meter_open(struct run_meter *meter, struct setup *setup, const char *program,
                    struct error *error);
void run_meter_close(struct run_meter *meter);

/* Returns NULL if an event can be measured, and otherwise the reason. */
const char *run_meter_obstacle(const struct run_meter *meter, size_t event);

/* Starts the workload that the launcher has forked, and measures the benchmark's measures. */
bool timed_run(struct run_meter *meter, struct launcher *launcher,
               const struct benchmark *benchmark, struct run_result *result, struct error *error);
