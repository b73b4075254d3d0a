/* The part of a recording that --from and --to name. */
#pragma once

#include "config/time_spec.h"
#include "store/reader.h"

/* Limits a reader that has just begun, and moves it to the start of that part. */
bool time_range_apply(struct reader *reader, const struct time_spec *from,
                      const struct time_spec *to, struct error *error);
