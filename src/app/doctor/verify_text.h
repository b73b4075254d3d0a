/* The results of `pmctop doctor --verify`, for people. */
#pragma once

#include "app/doctor/verify.h"

/* Adds a table of the checks for each kind of core, and then what was not checked, and why. */
void verify_text_add_checks(struct buffer *out, const struct verify_results *results);

/* Adds the lines for a bug report, whose texts start at `indent`, and then the verdict. */
void verify_text_add_summary(struct buffer *out, const struct verify_results *results, int indent);
