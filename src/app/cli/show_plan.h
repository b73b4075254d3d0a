/* --plan: how the events would share counters. */
#pragma once

#include "app/setup.h"

bool planning_run(struct buffer *out, struct setup *setup, const struct options *options,
                  struct error *error);
