/* Tries an engine on a load whose counts are known. */
#pragma once

#include "app/setup.h"

enum { SELFTEST_FAULTS = 5000, SELFTEST_INSTRUCTIONS = 100000000 };

struct selftest {
    bool usable;
    struct error refusal;
    struct count faults;
    struct count instructions; /* unknown too on an architecture whose loop is not known */
    struct count cycles;
};

/* No other thread may be running. */
void selftest_run(struct selftest *trial, const struct setup *setup, const char *engine);

/* Whether each count that is known is within 2% of what the load did. */
bool selftest_passed(const struct selftest *trial);
