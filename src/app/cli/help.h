/* The text of --help, made from the tables of commands and options. */
#pragma once

#include "app/cli/command.h"

void help_write(struct buffer *out, const struct command *command);
