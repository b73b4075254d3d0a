/* Describes a CPU quota for people. */
#pragma once

#include "data/quota.h"

/* "20% of a CPU", or "1.5 CPUs" */
void format_quota_size(char *text, size_t size, const struct quota *quota);

/* "20% of a CPU (20 ms every 100 ms), set on /shop". The path is still untrusted. */
void format_quota(char *text, size_t size, const struct quota *quota);
