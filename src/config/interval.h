/* Parses the sampling interval, as typed after -d or the d key. */
#pragma once

#include "util/clock.h"
#include "util/error.h"

#define INTERVAL_DEFAULT SECOND

bool interval_parse(const char *text, int64_t *interval, struct error *error);
