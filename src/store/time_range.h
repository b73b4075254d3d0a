/* The part of a recording that --from and --to name. */
#pragma once

#include "config/time_spec.h"
#include "store/reader.h"

/* Limits a reader that has just begun, and moves it to the start of that part. */
bool excerpt_apply(struct reader *reader, const struct when *from, const struct when *to,
                   struct error *error);
