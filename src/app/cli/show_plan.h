/* The text of --plan, which shows how the events would share the counters of the PMU. */
#pragma once

#include "app/setup.h"

/* With -e alone, plans only those events. Otherwise plans all that such a run would count. */
bool show_plan(struct buffer *out, struct setup *setup, const struct options *options,
               struct error *error);
