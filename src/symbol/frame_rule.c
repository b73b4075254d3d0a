#include "symbol/frame_rule.h"

#include <dwarf.h>

#include "symbol/expression.h"

static const uint8_t saved_registers[] = SAVED_REGISTERS;

/* Where a function has put a register of its caller. Without operations, it has not moved it. */
struct location {
    Dwarf_Op storage[3];
    Dwarf_Op *operations;
    size_t count;
};

static bool find_location(Dwarf_Frame *frame, int number, struct location *location)
{
    return dwarf_frame_register(frame, number, location->storage, &location->operations,
                                &location->count) == 0;
}

static bool find_saved_offset(Dwarf_Frame *frame, int number, int16_t *offset)
{
    struct location location;
    if (!find_location(frame, number, &location))
        return false;
    if (location.count == 0)
        return true;
    if (location.count != 2 || location.operations[0].atom != DW_OP_call_frame_cfa ||
        location.operations[1].atom != DW_OP_plus_uconst)
        return false;
    *offset = (int16_t)location.operations[1].number;
    return *offset != 0 && *offset == (int64_t)location.operations[1].number;
}

/* Code such as longjmp says where the caller's stack pointer is. All other code has the CFA. */
static bool is_cfa_the_stack_pointer(Dwarf_Frame *frame)
{
    struct location location;
    return find_location(frame, REGISTER_SP, &location) &&
           (location.count == 0 ||
            (location.count == 2 && location.operations[0].atom == DW_OP_call_frame_cfa &&
             location.operations[1].atom == DW_OP_stack_value));
}

struct frame_rule frame_rule_from_cfi(Dwarf_Frame *frame)
{
    bool is_signal;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct location location;
    Dwarf_Op *cfa;
    size_t count;
    if (!find_location(frame, return_register, &location))
        return (struct frame_rule){.kind = RULE_DEAD_END};
    /* This is how libdw says that the return address is undefined. */
    if (location.count == 0 && location.operations && return_register == REGISTER_RETURN)
        return (struct frame_rule){.kind = RULE_OUTERMOST};

    struct frame_rule rule = {.kind = RULE_EXPRESSIONS};
    if (is_signal || return_register != REGISTER_RETURN || !is_cfa_the_stack_pointer(frame) ||
        dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= REGISTER_COUNT || (int32_t)cfa->number2 != (int64_t)cfa->number2)
        return rule;
    for (size_t i = 0; i < SAVED_COUNT; i++)
        if (!find_saved_offset(frame, saved_registers[i], &rule.saved[i]))
            return rule;
    rule.kind = RULE_OFFSETS;
    rule.cfa_register = (uint8_t)cfa->number;
    rule.cfa_offset = (int32_t)cfa->number2;
    return rule;
}

struct frame_rule frame_rule_from_size(int32_t size)
{
    if (size < 0 || size > INT16_MAX)
        return (struct frame_rule){.kind = RULE_DEAD_END};
    /* A call pushes the return address, or else the function puts it at the end of its frame. */
    return (struct frame_rule){
        .kind = RULE_OFFSETS,
        .cfa_register = REGISTER_SP,
        .cfa_offset = HAS_LINK_REGISTER ? size : size + 8,
        .saved[SAVED_RETURN] = (int16_t)(HAS_LINK_REGISTER ? -size : -8),
    };
}

/* Removes the signature that arm64's pointer authentication puts into a return address. */
static uint64_t without_signature(uint64_t address)
{
#if defined __aarch64__
    /* This is XPACLRI, which does nothing on a CPU that has no such signatures. */
    __asm__("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

/*
 * A register whose place is below the stack pointer has been popped already, since compilers do
 * not describe the epilogue's pops. Returns whether the register was read.
 */
static bool restore(struct registers *registers, unsigned number, const struct stack_copy *stack,
                    uint64_t address)
{
    uint64_t value;
    if (stack_read(stack, address, &value)) {
        registers_set(registers, number, value);
        return true;
    }
    if (address >= stack->start)
        registers->unknown |= UINT64_C(1) << number;
    return false;
}

/* Only a function that was interrupted can have the return address in a register, or no frame. */
static bool enter_caller(struct registers *registers, unsigned return_register, bool is_restored,
                         uint64_t stack_pointer)
{
    uint64_t address;
    uint64_t lowest = registers->values[REGISTER_SP] + !registers->is_interrupted;
    if (!is_restored && !(HAS_LINK_REGISTER && registers->is_interrupted))
        return false;
    if (stack_pointer < lowest || !registers_get(registers, return_register, &address))
        return false;
    registers_set(registers, REGISTER_PC, without_signature(address));
    registers_set(registers, REGISTER_SP, stack_pointer);
    registers->is_interrupted = false;
    registers->is_from_pointer = false;
    return true;
}

static bool step_by_offsets(const struct frame_rule *rule, const struct stack_copy *stack,
                            struct registers *registers)
{
    unsigned base = rule->cfa_register;
    int64_t offset = rule->cfa_offset;
    /*
     * On arm64 a frame pointer may point anywhere into its frame, so it does not give the caller's
     * stack pointer. The caller's own frame pointer points at the place where it saved that one.
     */
    if (HAS_LINK_REGISTER && registers->is_from_pointer && base == REGISTER_SP &&
        rule->saved[SAVED_FP] != 0) {
        base = REGISTER_FP;
        offset = -rule->saved[SAVED_FP];
    }
    uint64_t cfa;
    if (!registers_get(registers, base, &cfa))
        return false;
    cfa += (uint64_t)offset;
    bool is_restored[SAVED_COUNT];
    for (size_t i = 0; i < SAVED_COUNT; i++)
        is_restored[i] = rule->saved[i] != 0 && restore(registers, saved_registers[i], stack,
                                                        cfa + (uint64_t)rule->saved[i]);
    return enter_caller(registers, REGISTER_RETURN, is_restored[SAVED_RETURN], cfa);
}

static bool step_by_frame_pointer(const struct stack_copy *stack, struct registers *registers)
{
    uint64_t frame;
    if (!registers_get(registers, REGISTER_FP, &frame) || frame % 8 != 0 ||
        frame < registers->values[REGISTER_SP] || !restore(registers, REGISTER_FP, stack, frame) ||
        !restore(registers, REGISTER_RETURN, stack, frame + 8) ||
        !enter_caller(registers, REGISTER_RETURN, true, frame + 16))
        return false;
    registers->is_from_pointer = true;
    return true;
}

/* The kernel's struct rt_sigframe has x0 to x30, sp and pc in a row. */
static bool step_by_sigreturn(const struct stack_copy *stack, struct registers *registers)
{
    enum { FIRST_REGISTER_OFFSET = 312 };
    uint64_t first = registers->values[REGISTER_SP] + FIRST_REGISTER_OFFSET;
    *registers = (struct registers){.is_interrupted = true};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (!stack_read(stack, first + 8 * i, &registers->values[i]))
            return false;
    return true;
}

bool frame_step(const struct frame_rule *rule, const struct stack_copy *stack,
                struct registers *registers)
{
    switch (rule->kind) {
    case RULE_OFFSETS:
        return step_by_offsets(rule, stack, registers);
    case RULE_FRAME_POINTER:
        return step_by_frame_pointer(stack, registers);
    case RULE_SIGRETURN:
        return step_by_sigreturn(stack, registers);
    default:
        return false;
    }
}

/* Returns whether the caller's register got a new value. */
static bool evaluate_register(Dwarf_Frame *frame, unsigned number,
                              const struct expression_input *input, struct registers *caller)
{
    struct location location;
    uint64_t result;
    if (!find_location(frame, (int)number, &location) || location.count == 0)
        return false;
    if (!expression_evaluate(location.operations, location.count, input, &result)) {
        caller->unknown |= UINT64_C(1) << number;
        return false;
    }
    unsigned last = location.operations[location.count - 1].atom;
    if (last != DW_OP_stack_value && last != DW_OP_regx)
        return restore(caller, number, input->stack, result);
    registers_set(caller, number, result);
    return true;
}

bool frame_step_by_expressions(Dwarf_Frame *frame, const struct stack_copy *stack,
                               struct registers *registers)
{
    const struct registers callee = *registers;
    struct expression_input input = {&callee, stack, 0};
    bool is_signal;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *operations;
    size_t count;
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !expression_evaluate(operations, count, &input, &input.cfa))
        return false;

    uint64_t restored = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        restored |= (uint64_t)evaluate_register(frame, i, &input, registers) << i;
    uint64_t caller_sp = restored >> REGISTER_SP & 1 ? registers->values[REGISTER_SP] : input.cfa;
    /* A signal handler may have a stack of its own, at any address. */
    registers_set(registers, REGISTER_SP, is_signal ? 0 : callee.values[REGISTER_SP]);
    if (!enter_caller(registers, (unsigned)return_register, restored >> return_register & 1,
                      caller_sp))
        return false;
    registers->is_interrupted = is_signal;
    return true;
}
