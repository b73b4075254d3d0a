/* The state of a thread in one frame: its registers, and the copy of its stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/*
 * Registers have their DWARF numbers. SAVED_REGISTERS are those that a function preserves for its
 * caller, and SAMPLED_REGISTERS gives the number of each value in a sample.
 */
/* clang-format off */
#if defined __aarch64__
enum { REGISTER_FP = 29, REGISTER_RETURN, REGISTER_SP, REGISTER_PC, HAS_LINK_REGISTER = 1 };
#define SAVED_REGISTERS {REGISTER_RETURN, REGISTER_FP, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28}
#define SAMPLED_REGISTERS {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, \
                           20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32}
#else
enum { REGISTER_FP = 6, REGISTER_SP, REGISTER_PC = 16, REGISTER_RETURN = 16, HAS_LINK_REGISTER = 0 };
#define SAVED_REGISTERS {REGISTER_RETURN, REGISTER_FP, 3, 12, 13, 14, 15}
#define SAMPLED_REGISTERS {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15}
#endif
/* clang-format on */

enum { REGISTER_COUNT = REGISTER_PC + 1 };

/* Indexes into SAVED_REGISTERS. */
enum { SAVED_RETURN, SAVED_FP, SAVED_COUNT = sizeof(uint8_t[]) SAVED_REGISTERS };

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint64_t unknown;     /* a bit for each register whose value is lost */
    bool is_interrupted;  /* by the sample or by a signal, so the PC is no return address */
    bool is_from_pointer; /* this frame was found by the frame pointer */
};

struct stack_copy {
    uint64_t start; /* the address that the first byte had */
    const unsigned char *bytes;
    size_t size;
};

static inline bool registers_get(const struct registers *registers, uint64_t number,
                                 uint64_t *value)
{
    if (number >= REGISTER_COUNT || registers->unknown >> number & 1)
        return false;
    *value = registers->values[number];
    return true;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->unknown &= ~(UINT64_C(1) << number);
}

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    if (stack->size < sizeof *value || address - stack->start > stack->size - sizeof *value)
        return false;
    memcpy(value, stack->bytes + (address - stack->start), sizeof *value);
    return true;
}
