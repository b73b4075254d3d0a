/*
 * All files of all processes, and what is known of the code in them. Each place is looked up once,
 * and then comes from a cache. Names get their numbers here, and new ones go to the replies.
 */
#pragma once

#include "symbol/file_source.h"
#include "symbol/frame_rule.h"
#include "symbol/replies.h"

/* An instruction in an ELF file. */
struct code_site {
    uint64_t offset;
    uint32_t file;
    uint32_t name;   /* of its function, or 0 */
    uint32_t source; /* it and the line are set by code_index_find_line */
    uint32_t line;
    struct frame_rule rule;
    bool has_symbol; /* or else the name is only an address */
    bool tried_line;
};

struct code_index;

struct code_index *code_index_new(const struct file_source *source, struct unwinder_status *status,
                                  struct replies *replies);
void code_index_free(struct code_index *index);
void code_index_forget(struct code_index *index, uint32_t number);

/* The site lasts until the next call of this function. */
struct code_site *code_index_find(struct code_index *index, uint32_t number, uint64_t offset);
void code_index_find_line(struct code_index *index, struct code_site *site);

/* Turns the registers at a site into those of its caller. */
bool code_index_step(struct code_index *index, const struct code_site *site,
                     const struct stack_copy *stack, struct registers *registers);

void code_index_update_jit_map(struct code_index *index, uint32_t number);

/* Returns the number of the name that an updated JIT map has for an address, or 0. */
uint32_t code_index_find_jit_name(struct code_index *index, uint32_t number, uint64_t address);
