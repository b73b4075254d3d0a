/* Reads a text file that a user wrote, whichever encoding and line endings the editor used. */
#pragma once

#include "util/error.h"
#include "util/string_buffer.h"

/*
 * Reads a file of up to `limit` bytes in UTF-8 or UTF-16, with or without a byte order mark, and
 * with any line endings. `text` gets UTF-8 with line feeds, and must be freed after a failure too.
 * The user named the file, so a failure is a usage error unless error_is_shortage holds.
 */
bool user_text_file_read(const char *path, size_t limit, struct buffer *text, struct error *error);
