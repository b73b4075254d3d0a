/* Fills strings of a fixed size, splits lists, and parses numbers as users type them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"

/* These functions cut off what does not fit, and always add the terminating zero. */
void text_copy(char *to, size_t size, const char *from);
void text_format(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);

/*
 * Copies the next item of a list to `item`, without the blanks around it, and moves `*list` past
 * it. Empty items are skipped. Returns the item's whole length, which is `size` or more if it
 * was cut, and 0 at the end.
 */
size_t text_next_item(const char **list, const char *separators, char *item, size_t size);

/* Accepts only digits, and only a number up to `max`. */
bool text_to_unsigned(const char *text, uint64_t max, uint64_t *number);

/* Parses digits with an optional point or comma. Returns the rest, or NULL without a digit. */
const char *text_to_decimal(const char *text, double *number);

uint64_t text_hash(const char *text);
