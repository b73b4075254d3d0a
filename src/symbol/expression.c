#include "symbol/expression.h"

#include <dwarf.h>

enum { OPERANDS_MAX = 16, OPERATIONS_MAX = 64 };

struct operands {
    uint64_t values[OPERANDS_MAX];
    size_t count;
};

static bool push(struct operands *operands, uint64_t value)
{
    if (operands->count == OPERANDS_MAX)
        return false;
    operands->values[operands->count++] = value;
    return true;
}

static bool pop(struct operands *operands, uint64_t *value)
{
    if (operands->count == 0)
        return false;
    *value = operands->values[--operands->count];
    return true;
}

static bool push_register(struct operands *operands, const struct expression_input *input,
                          uint64_t number, uint64_t offset)
{
    uint64_t value;
    return registers_get(input->registers, number, &value) && push(operands, value + offset);
}

static bool apply_binary(struct operands *operands, unsigned operation)
{
    uint64_t a;
    uint64_t b;
    if (!pop(operands, &b) || !pop(operands, &a))
        return false;
    switch (operation) {
    case DW_OP_plus:
        return push(operands, a + b);
    case DW_OP_minus:
        return push(operands, a - b);
    case DW_OP_mul:
        return push(operands, a * b);
    case DW_OP_and:
        return push(operands, a & b);
    case DW_OP_or:
        return push(operands, a | b);
    case DW_OP_shl:
        return push(operands, b < 64 ? a << b : 0);
    case DW_OP_shr:
        return push(operands, b < 64 ? a >> b : 0);
    case DW_OP_ge:
        return push(operands, (int64_t)a >= (int64_t)b);
    case DW_OP_lt:
        return push(operands, (int64_t)a < (int64_t)b);
    default:
        return false;
    }
}

static bool apply(struct operands *operands, const Dwarf_Op *operation,
                  const struct expression_input *input)
{
    unsigned atom = operation->atom;
    uint64_t value;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(operands, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(operands, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(operands, input, atom - DW_OP_breg0, operation->number);
    switch (atom) {
    case DW_OP_bregx:
        return push_register(operands, input, operation->number, operation->number2);
    case DW_OP_regx:
        return push_register(operands, input, operation->number, 0);
    case DW_OP_call_frame_cfa:
        return push(operands, input->cfa);
    case DW_OP_plus_uconst:
        return pop(operands, &value) && push(operands, value + operation->number);
    case DW_OP_deref:
        return pop(operands, &value) && stack_read(input->stack, value, &value) &&
               push(operands, value);
    case DW_OP_dup:
        return pop(operands, &value) && push(operands, value) && push(operands, value);
    case DW_OP_drop:
        return pop(operands, &value);
    case DW_OP_nop:
    case DW_OP_stack_value:
        return true;
    default:
        return apply_binary(operands, atom);
    }
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count,
                         const struct expression_input *input, uint64_t *result)
{
    struct operands operands = {0};
    if (count > OPERATIONS_MAX)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!apply(&operands, &operations[i], input))
            return false;
    return pop(&operands, result);
}
