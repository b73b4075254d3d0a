/* The text of --list-columns. */
#pragma once

#include "config/config.h"
#include "util/string_buffer.h"

void list_columns(struct buffer *out, const struct config *config);
