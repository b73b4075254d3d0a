/* `pmctop doctor`: what can be counted here, why not, and the fix. */
#pragma once

#include "app/setup.h"

/* With --strict it fails, after all its output, unless cycles and instructions can be counted. */
bool doctor_run(struct buffer *out, struct setup *setup, const struct options *options,
                struct error *error);
