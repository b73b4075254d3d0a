#include "util/string_buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/array.h"

void buffer_reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;
    if (needed > buffer->capacity)
        buffer->data = array_reserve(buffer->data, &buffer->capacity, needed, 1);
}

void buffer_add_bytes(struct buffer *buffer, const char *bytes, size_t length)
{
    buffer_reserve(buffer, length);
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    int length = 64; /* a guess, which saves a second attempt for most texts */
    size_t available;
    do {
        buffer_reserve(buffer, (size_t)length);
        available = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        length = vsnprintf(buffer->data + buffer->length, available, format, arguments);
        va_end(arguments);
        /* With pmctop's formats, vsnprintf fails only for lack of memory or beyond 2 GiB. */
        if (length < 0)
            out_of_memory();
    } while ((size_t)length >= available);
    buffer->length += (size_t)length;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length >= buffer->length)
        return;
    buffer->length = length;
    buffer->data[length] = '\0';
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
