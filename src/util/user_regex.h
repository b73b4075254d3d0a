/* Compiles a regular expression that a user wrote. */
#pragma once

#include <regex.h>

#include "util/error.h"

enum { REGEX_LENGTH_MAX = 1024, REGEX_REPEATS_MAX = 1000 };

/* Whether its repeats multiply to more than REGEX_REPEATS_MAX, which could take all memory. */
bool regex_repeats_too_much(const char *text);

/* It is an extended one. On failure the error has only the reason, and there is nothing to free. */
bool regex_compile(regex_t *regex, const char *text, int flags, struct error *error);
