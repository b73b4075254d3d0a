/* A string that grows as text or bytes are added to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

/* All zeros is an empty buffer. */
struct buffer {
    char *data; /* ends in a zero byte; NULL until something is added */
    size_t length;
    size_t capacity;
};

/* Makes room for this many more bytes, and the terminating zero. */
void buffer_reserve(struct buffer *buffer, size_t more);

void buffer_add_bytes(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Cuts the text to `length` bytes, and keeps the memory. */
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);
