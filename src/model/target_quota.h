/* Finds the CPU quota that matters most to a target. */
#pragma once

#include "model/target.h"

/*
 * The quota that throttled the target most in this snapshot, else the tightest that applied to it,
 * else NULL. A snapshot has the quotas of the processes that ran, and of the one that is open.
 */
const struct quota *target_quota(const struct target *target, const struct snapshot *snapshot);
