/*
 * The loads of `pmctop doctor --verify`: work whose character is the same on every CPU. The steps
 * are in assembly, so that no compiler changes their length or turns a branch into a conditional
 * move. This file needs only libc, because the tests link it too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In every load. So one event in each step is 100 for each 1,000 instructions. */
enum { LOAD_STEP_INSTRUCTIONS = 10 };

enum load_id {
    LOAD_LOOP,
    LOAD_MULTIPLY,
    LOAD_PREDICTABLE,
    LOAD_RANDOM,
    LOAD_L1,
    LOAD_L2,
    LOAD_L3,
    LOAD_MEMORY,
    LOAD_DTLB,
    LOAD_CODE,
    LOAD_ITLB,
    LOAD_STLB,
    LOADS,
};

enum load_step {
    STEP_ADD,      /* eight additions in four registers, and the loop's branch */
    STEP_MULTIPLY, /* eight 32-bit multiplications that each need the last, and the loop's branch */
    STEP_BRANCH,   /* a conditional branch, and the loop's branch */
    STEP_CHASE,    /* a read at a random address that needs the last read, and the loop's branch */
    STEP_CALL,     /* a call of a random address, its return, and the loop's branch */
};

struct load {
    const char *name; /* of its process */
    enum load_step step;
    uint64_t steps;
    size_t bytes; /* the memory that the steps range over: a power of two, or 0 */
    size_t pages; /* if not 0, that memory is mapped again and again, over this many pages */
    const char *description;
};

const struct load *load_get(enum load_id id);

/* What a load's steps work on. It is never freed, since each load has a process of its own. */
struct load_state {
    char *memory;
    uint64_t mask; /* the bits of a random number that choose an address, or a branch's direction */
};

/*
 * Names the calling process after the load, and does all that must not be counted. On failure it
 * sets errno, to ENOSYS on an architecture other than x86-64 and arm64.
 */
bool load_prepare(enum load_id id, struct load_state *state);

/* Runs the load's fixed number of steps, without a system call or a page fault. */
void load_run(enum load_id id, const struct load_state *state);
