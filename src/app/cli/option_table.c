#include "app/cli/option_table.h"

#include <stddef.h>

/* The designator lets a row leave out its last fields without a warning from clang. */
#define SPEC(id, ...) [OPTION_##id] = {.letter = __VA_ARGS__},

const struct option_spec option_table[OPTION_COUNT] = {OPTION_ROWS(SPEC)};
