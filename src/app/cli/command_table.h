/* The table of commands. The parser, --help, completion and the manual page all read this table. */
#pragma once

#include "app/cli/command.h"

/* The first command is the default, which has no name. NULL ends the table. */
extern const struct command *const command_table[];

/* Returns the default command if no other has this name. */
const struct command *command_table_find(const char *name);
