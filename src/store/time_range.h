/* Applies --from and --to to the reader of a recording. */
#pragma once

#include "config/time_spec.h"
#include "store/reader.h"

/* Sets the reader's time limits, and moves it to their start. Call it right after reader_begin. */
bool time_range_apply(struct reader *reader, const struct time_spec *from,
                      const struct time_spec *to, struct error *error);
