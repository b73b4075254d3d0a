/* Writes a compiled metric as the text of a formula again. */
#pragma once

#include "metric/metric.h"
#include "util/string_buffer.h"

/* `names` has the name of each count that the metric reads, by its index. */
void metric_text_write(struct buffer *out, const struct metric *metric, const char *const *names);
