#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    memmove(to, from, length);
    to[length] = '\0';
}

void text_format(char *to, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to, size, format, arguments);
    va_end(arguments);
}

void text_append(char *to, size_t size, const char *format, ...)
{
    size_t length = strlen(to);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to + length, size - length, format, arguments);
    va_end(arguments);
}

size_t text_next_item(const char **list, const char *separators, char *item, size_t size)
{
    const char *start = *list;
    while (*start && (strchr(separators, *start) || isspace((unsigned char)*start)))
        start++;
    size_t length = strcspn(start, separators);
    *list = start + length;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    text_copy(item, MIN(size, length + 1), start);
    return length;
}

bool text_to_unsigned(const char *text, uint64_t max, uint64_t *number)
{
    uint64_t value = 0;
    if (!*text)
        return false;
    for (; *text; text++) {
        unsigned digit = (unsigned)(*text - '0');
        if (digit > 9 || digit > max || value > (max - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *number = value;
    return true;
}

const char *text_to_decimal(const char *text, double *number)
{
    double value = 0;
    double divisor = 1;
    bool any = false;
    for (; isdigit((unsigned char)*text); text++, any = true)
        value = value * 10 + (*text - '0');
    if (*text == '.' || *text == ',') {
        for (text++; isdigit((unsigned char)*text); text++, any = true) {
            if (divisor < 1e15) {
                value = value * 10 + (*text - '0');
                divisor *= 10;
            }
        }
    }
    *number = value / divisor;
    return any ? text : NULL;
}

/* This is the FNV-1a hash. */
uint64_t text_hash(const char *text)
{
    uint64_t value = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        value = (value ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return value;
}
