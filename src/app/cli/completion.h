/*
 * `pmctop __complete WORD...`, which tells the scripts in data/completion how the last word can be
 * completed. The first line is "words", "files", or "command N" if a workload begins at word N,
 * counting from 1. After "words", each line has a candidate, a tab and a description.
 */
#pragma once

#include "util/string_buffer.h"

void completion_write(struct buffer *out, char **words, size_t length);
