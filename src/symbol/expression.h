/* Evaluates the DWARF expressions of call frame information, as libdw has decoded them. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/registers.h"

struct expression_input {
    const struct registers *registers;
    const struct stack_copy *stack;
    uint64_t cfa; /* the canonical frame address: the stack pointer before the call */
};

/* Fails on a value that is not known, and on branches, which compilers do not use here. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count,
                         const struct expression_input *input, uint64_t *result);
