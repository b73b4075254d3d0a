/* The results of `pmctop doctor --verify`, as JSON. */
#pragma once

#include "app/doctor/verify.h"

/* Adds its keys to an open object. */
void verify_json_add(struct buffer *out, const struct verify_results *results);
