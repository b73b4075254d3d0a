/* The rule that leads from the registers of a frame to those of its caller. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/registers.h"

enum rule_kind {
    RULE_FRAME_POINTER, /* the code has no call frame information */
    RULE_OFFSETS,       /* the fields of the rule say everything */
    RULE_EXPRESSIONS,   /* too rare and too large to keep: use frame_step_by_expressions */
    RULE_SIGRETURN,     /* arm64's return from a signal handler */
    RULE_OUTERMOST,     /* the thread's first function */
    RULE_DEAD_END,      /* there is a caller, but no way to find it */
};

struct frame_rule {
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    int16_t saved[SAVED_COUNT]; /* where each register is, from the CFA; 0 if it is unchanged */
};

struct frame_rule frame_rule_from_cfi(Dwarf_Frame *frame);

/* The rule of a function that has lowered the stack pointer by `size` bytes, as Go does it. */
struct frame_rule frame_rule_from_size(int32_t size);

/* These turn `registers` into the caller's. After a failure, the registers mean nothing. */
bool frame_step(const struct frame_rule *rule, const struct stack_copy *stack,
                struct registers *registers);
bool frame_step_by_expressions(Dwarf_Frame *frame, const struct stack_copy *stack,
                               struct registers *registers);
