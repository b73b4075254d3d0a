#include "app/cli/command_table.h"

#include <string.h>

/* In the order of --help. X(name) stands for `cmd_name`, which app/cmd/name.c defines. */
#define COMMANDS(X) X(top) X(record) X(replay) X(report) X(compare) X(serve) X(doctor) X(events)

#define DECLARE(name) extern const struct command cmd_##name;
#define ADDRESS(name) &cmd_##name,

COMMANDS(DECLARE)
const struct command *const command_table[] = {COMMANDS(ADDRESS) NULL};

const struct command *command_table_find(const char *name)
{
    for (size_t i = 1; command_table[i]; i++)
        if (strcmp(command_table[i]->name, name) == 0)
            return command_table[i];
    return command_table[0];
}
