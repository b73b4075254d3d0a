/*
 * The kernel's side of the bpf engine: its programs, maps and counters. Only descriptors hold
 * them, so the kernel frees all when pmctop ends, however it does.
 */
#pragma once

#include "collect/bpf/slice.h"
#include "collect/engine.h"

struct kernel;

/* Loads and starts everything. The engine's machine must outlive it. NULL on failure. */
struct kernel *kernel_open(const struct engine *engine, struct procfs *proc, struct error *error);
void kernel_close(struct kernel *kernel);

/* One more than the highest number that a CPU can have. */
unsigned kernel_cpu_limit(const struct kernel *kernel);

/* As of the last drain. */
bool kernel_cpu_is_online(const struct kernel *kernel, unsigned cpu);

struct drained {
    const struct slice_key *key;
    const struct slice_sum *sum;

    /* Whether it is its thread's newest in this drain. If so, the waits cover all of that one's. */
    bool newest;
    uint64_t wait_first;
    uint64_t wait_seen;
};

/*
 * Ends the slices of the tasks that are running, and takes all sums. They are valid until the next
 * call, and are ordered with parents before their children, and each process's oldest first.
 */
bool kernel_drain(struct kernel *kernel, const struct drained **sums, size_t *length,
                  struct error *error);

/* A count for each event of the plan. */
void kernel_counts(const struct kernel *kernel, const struct slice_sum *sum, struct count *counts);

/* Adds a sum's counters, unscaled, to those of its CPU. Taking them scales all at once. */
void kernel_pool(struct kernel *kernel, const struct drained *drained);
void kernel_take_pool(struct kernel *kernel, unsigned cpu, struct count *counts);
