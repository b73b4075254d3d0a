/* The perf_event_attr fields of an event, as `events` and --plan print them in JSON. */
#pragma once

#include "collect/event_probe.h"
#include "util/string_buffer.h"

/* Adds the keys type, config, config1 and config2. Their values are null if `encoding` is NULL. */
void encoding_json_write(struct buffer *out, const struct encoding *encoding);
