/*
 * `pmctop __tables`, for scripts/manual-page: each row of the program's own tables on a line, as
 * the table's name, a term and its meaning, with tabs between. A heading has no term.
 */
#pragma once

#include "util/string_buffer.h"

void tables_write(struct buffer *out);
