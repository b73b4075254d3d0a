/* Quotes words so that any common shell reads them back unchanged. */
#pragma once

#include "util/string_buffer.h"

/* Adds a blank and the word, in quotes if the word needs them. */
void shell_quote_add(struct buffer *line, const char *word);

/* Joins a list of words that ends with NULL. A line that does not fit is cut short. */
void shell_quote_words(char *text, size_t size, char *const *words);
