/* Turns a profile into the bytes of a snapshot's section, ordered so that they compress well. */
#pragma once

#include "data/profile.h"
#include "util/string_buffer.h"

/*
 * `task_numbers` has, for each of the profile's tasks, its number in the stored snapshot. Returns
 * false if the profile exceeds a limit of the format.
 */
bool profile_serialize(struct buffer *out, const struct profile *profile,
                       const uint32_t *task_numbers);
