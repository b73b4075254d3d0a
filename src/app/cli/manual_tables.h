/*
 * `pmctop __tables`, from which scripts/manual-page makes the manual pages. Each line has the name
 * of a table, a term and its meaning, separated by tabs. A heading has no term.
 */
#pragma once

#include "util/error.h"
#include "util/string_buffer.h"

bool manual_tables_write(struct buffer *out, struct error *error);
