#include "app/cli/option_table.h"

#include <stddef.h>

#define SPEC(id, ...) [OPTION_##id] = {__VA_ARGS__},

const struct option_spec option_table[OPTION_COUNT] = {OPTION_ROWS(SPEC)};
