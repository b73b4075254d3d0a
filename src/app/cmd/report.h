/* `pmctop report` */
#pragma once

#include "app/setup.h"

bool reporting_run(struct buffer *out, struct setup *setup, struct options *options,
                   struct error *error);
