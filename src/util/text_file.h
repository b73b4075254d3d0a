/* Reading a text file as people really save it. */
#pragma once

#include "util/error.h"
#include "util/string_buffer.h"

/*
 * Reads a file of up to `limit` bytes in UTF-8 or UTF-16, with or without a byte order mark, and
 * with any line endings. `text` gets UTF-8 with line feeds, and is to be freed after a failure too.
 * The user named the file, so any failure but a shortage is one of usage.
 */
bool text_file_read(const char *path, size_t limit, struct buffer *text, struct error *error);
