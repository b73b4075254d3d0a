/* Makes untrusted bytes, such as process names, safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/string_buffer.h"

enum { UNICODE_REPLACEMENT = 0xfffd };

/* Decodes a character and moves past it. A byte that is not UTF-8 gives UNICODE_REPLACEMENT. */
uint32_t unicode_next(const char **text);
void unicode_add(struct buffer *buffer, uint32_t character);

/* Whether a terminal would act on the character: a control code, or a change of direction. */
bool unicode_is_control(uint32_t character);

/* Returns the character or, for a control character, a visible symbol. */
uint32_t unicode_visible(uint32_t character);

/* Whether the locale's character set is UTF-8. */
bool unicode_locale(void);

/*
 * Adds as much of `text` as fits in `width` terminal cells. Replaces control characters, and with
 * `ascii` all that is not ASCII. Cut text ends in an ellipsis. Returns the number of cells used.
 */
int unicode_fit(struct buffer *buffer, const char *text, int width, bool ascii);

/* How many bytes at the start of `text` fit in `width` cells. */
size_t unicode_prefix(const char *text, int width, bool ascii);

/* The cells that unicode_fit needs for all of `text`. */
int unicode_width(const char *text, bool ascii);

/* Whether `text` contains `part`, ignoring case. */
bool unicode_contains(const char *text, const char *part);
