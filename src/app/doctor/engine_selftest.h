/* Tries an engine on a load whose counts are known. */
#pragma once

#include "app/setup.h"

enum { SELFTEST_FAULTS = 5000, SELFTEST_INSTRUCTIONS = 100000000 };

struct engine_selftest {
    bool usable;
    struct error refusal;
    struct count faults;
    struct count instructions; /* unknown on an architecture without a known loop */
    struct count cycles;
};

/* No other thread may be running. */
void engine_selftest_run(struct engine_selftest *test, const struct setup *setup,
                         const char *engine);

/* Whether each known count is within 2% of what the load did. */
bool engine_selftest_passed(const struct engine_selftest *test);

/*
 * "ok", "WRONG" or "unsure". The load lasts only a few turns of counters that another tool shares,
 * so an estimate that misses the bound does not show that they are wrong.
 */
const char *engine_selftest_verdict(const struct engine_selftest *test);
