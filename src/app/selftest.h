/* Tries an engine on a load whose counts are known. */
#pragma once

#include "app/setup.h"

enum { TRIAL_FAULTS = 5000, TRIAL_INSTRUCTIONS = 100000000 };

struct trial {
    bool usable;
    struct error refusal;
    struct count faults;
    struct count instructions; /* unknown too on an architecture whose loop is not known */
    struct count cycles;
};

/* No other thread may be running. */
void trial_run(struct trial *trial, const struct setup *setup, const char *engine);

/* Whether each count that is known is within 2% of what the load did. */
bool trial_passed(const struct trial *trial);
