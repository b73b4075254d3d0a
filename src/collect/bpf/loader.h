/*
 * Loads the BPF programs with their maps and counters, and reads the maps. Only descriptors keep
 * these alive, so the kernel frees them all when pmctop ends, even by a crash.
 */
#pragma once

#include "collect/bpf/slice_entries.h"
#include "collect/engine.h"

struct loader;

/* Loads and starts the programs. The engine must outlive the loader. Returns NULL on failure. */
struct loader *loader_open(const struct engine *engine, struct procfs *proc, struct error *error);
void loader_close(struct loader *loader);

/* One more than the highest number that a CPU can have. */
unsigned loader_cpu_limit(const struct loader *loader);

/* Whether the CPU is in scope, and was online at the last drain. */
bool loader_cpu_is_online(const struct loader *loader, unsigned cpu);

/* Whether the programs time interrupts, because the engine was asked for `irq_time`. */
bool loader_traces_interrupts(const struct loader *loader);

/* Whether some CPU was never idle between the last two drains. */
bool loader_saw_full_cpu(const struct loader *loader);

/* Visits the threads that are blocked, or have long been waiting. This looks at every thread. */
bool loader_scan(const struct loader *loader,
                 void (*visit)(const struct slice_stuck *thread, void *context), void *context,
                 struct error *error);

/*
 * Ends the slices of the tasks that are running, and empties the map. The entries are valid until
 * the next call, and are in the order of slice_entries_order.
 */
bool loader_drain(struct loader *loader, struct slice_entry **sums, size_t *length,
                  struct error *error);

/* Turns a sum into a count for each event of the plan. */
void loader_counts(const struct loader *loader, const struct slice_sum *sum, struct count *counts);

/* Each CPU has a pool of unscaled counters. Taking the pool scales and empties it. */
void loader_add_to_pool(struct loader *loader, const struct slice_entry *entry);
void loader_take_pool(struct loader *loader, unsigned cpu, struct count *counts);
