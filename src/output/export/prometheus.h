/* The metrics that `pmctop serve` exports, in Prometheus's text format 0.0.4. */
#pragma once

#include "model/cumulative_counts.h"
#include "util/string_buffer.h"
#include "view/view.h"

void prometheus_write(struct buffer *out, const struct cumulative_counts *cumulative,
                      const struct model *model, const struct view *view, bool recording);
