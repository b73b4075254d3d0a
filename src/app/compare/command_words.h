/* Turns the text of a command into the words to execute. */
#pragma once

#include <stdbool.h>

#include "util/array.h"

/* Whether a command is more than a program with its arguments, which may be quoted. */
bool command_needs_shell(const char *command);

/* The items are an argv, with a NULL at the end. Without `shell`, the command must not need one. */
struct list command_words(const char *command, bool shell);
void command_words_free(struct list *words);
