/*
 * `pmctop __complete WORD...`, for the scripts in data/completion: what the last word can become.
 * The first line is "words", "files", or "command N" if a command begins at word N, from 1. With
 * "words", each further line has one, a tab and its meaning.
 */
#pragma once

#include "util/string_buffer.h"

void completion_write(struct buffer *out, char **words, size_t length);
