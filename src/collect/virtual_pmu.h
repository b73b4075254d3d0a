/*
 * Measures how a virtual machine's PMU falls short of a real one: which events the hypervisor
 * filters, and what a read costs. On bare metal these functions do nothing.
 */
#pragma once

#include "collect/pmu_support.h"

#define REASON_FILTERED "filtered by the hypervisor, which makes it read 0"

/*
 * Whether an event runs but reads 0, under a load that is certain to cause it. An event that the
 * load need not cause is never said to be filtered.
 */
bool virtual_pmu_filters(const struct pmu_support *support, const struct encoding *encoding);

/* In nanoseconds. A real CPU reads a counter in tens of them, and a trap takes about a thousand. */
enum { READ_COST_HIGH = 500 };

/* The nanoseconds that one read of a hardware counter takes, or -1 if that was not measured. */
int64_t virtual_pmu_read_cost(const struct pmu_support *support);
