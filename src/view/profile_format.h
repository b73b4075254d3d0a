/* Says what a profile sampled, and how well. */
#pragma once

#include "model/query_result.h"

enum { PROFILE_TEXT_SIZE = 2 * NOTICE_SIZE + 256 };

/* "CPU time", "cache-misses" */
void format_profile_event(char text[NAME_SIZE], const char *event);

/* Whether the samples fall short of the count by more than chance would have them. */
bool profile_falls_short(const struct profile *profile, struct count counted);

/*
 * "CPU time at 99 Hz, 495 samples in 5s, user mode only, 3 lost, 2% of stacks truncated", and then
 * the profile's notice, which is untrusted. `counted` is as for profile_coverage.
 */
void format_profile(char text[PROFILE_TEXT_SIZE], const struct profile *profile,
                    struct count counted);

/* The same for a result of functions. The text says if only one row was sampled, or why nothing
 * was. */
void format_result_profile(char text[PROFILE_TEXT_SIZE], const struct result *result);

/* The name of the flag 1 << bit in JSON. Returns NULL past the last. */
const char *profile_flag_name(unsigned bit);
