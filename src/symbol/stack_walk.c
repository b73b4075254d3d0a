#include "symbol/stack_walk.h"

#include <stdlib.h>

struct walk {
    struct code_index *index;
    const struct address_space *space;
    struct stack_copy stack;
    bool has_updated_jit_map;
    size_t depth;
    struct named_frame *frames;
};

static int compare_to_mapping(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

/* A return address may be the first byte of the next function, so the call is looked up instead. */
static uint64_t code_address(const struct registers *registers)
{
    return registers->values[REGISTER_PC] - !registers->is_interrupted;
}

/* Fails outside of code. Code without a file gets a site that has the rule of the frame pointer. */
static bool find_site(struct walk *walk, uint64_t address, bool wants_line, struct code_site *site)
{
    const struct code_mapping *mapping = bsearch(
        &address, walk->space->mappings, walk->space->count, sizeof *mapping, compare_to_mapping);
    *site = (struct code_site){.file = FILE_NONE, .rule.kind = RULE_FRAME_POINTER};
    if (mapping && mapping->file != FILE_NONE) {
        struct code_site *cached =
            code_index_find(walk->index, mapping->file, address - mapping->start + mapping->offset);
        if (wants_line)
            code_index_find_line(walk->index, cached);
        *site = *cached;
    }
    return mapping != NULL;
}

/* JIT code may be mapped from a file too, so the map is asked about all code that is not known. */
static void add_frame(struct walk *walk, const struct code_site *site, uint64_t address)
{
    struct named_frame *frame = &walk->frames[walk->depth++];
    uint32_t jit_map = walk->space->jit_map;
    *frame = (struct named_frame){site->file, site->name};
    if (site->has_symbol || site->source || site->rule.kind != RULE_FRAME_POINTER ||
        jit_map < FILE_FIRST)
        return;
    if (!walk->has_updated_jit_map)
        code_index_update_jit_map(walk->index, jit_map);
    walk->has_updated_jit_map = true;
    uint32_t name = code_index_find_jit_name(walk->index, jit_map, address);
    if (name)
        *frame = (struct named_frame){jit_map, name};
}

/* In code that keeps no frame pointer, that register may be 0 by chance. */
static bool is_outermost(const struct code_site *site, const struct registers *registers)
{
    return site->rule.kind == RULE_OUTERMOST ||
           (site->rule.kind == RULE_FRAME_POINTER && registers->is_from_pointer &&
            registers->values[REGISTER_FP] == 0);
}

/* Adds the callers of a frame, and returns whether it has reached the last. */
static bool add_callers(struct walk *walk, struct code_site site, struct registers registers)
{
    while (!is_outermost(&site, &registers)) {
        if (walk->depth == UNWIND_DEPTH_MAX ||
            !code_index_step(walk->index, &site, &walk->stack, &registers) ||
            !find_site(walk, code_address(&registers), false, &site))
            return false;
        add_frame(walk, &site, code_address(&registers));
    }
    return true;
}

/* Whether the frame pointer leads to this caller too, and so belongs to the callee. */
static bool has_own_frame(const struct walk *walk, struct registers callee,
                          const struct registers *caller)
{
    return frame_step(&(struct frame_rule){.kind = RULE_FRAME_POINTER}, &walk->stack, &callee) &&
           callee.values[REGISTER_PC] == caller->values[REGISTER_PC];
}

/*
 * Small pieces of a file have neither call frame information nor a frame: _init, some linkers'
 * PLT, the end of clone. Their return address is still where the call has put it, or one word
 * further. Such a guess counts only if it leads to described code, and on to a whole stack.
 */
static bool add_callers_of_frameless(struct walk *walk, const struct registers *registers)
{
    for (int32_t size = 0; size <= (HAS_LINK_REGISTER ? 0 : 8); size += 8) {
        struct frame_rule rule = frame_rule_from_size(size);
        struct registers caller = *registers;
        struct code_site site;
        if (!frame_step(&rule, &walk->stack, &caller) || has_own_frame(walk, *registers, &caller) ||
            !find_site(walk, code_address(&caller), false, &site) ||
            (site.rule.kind != RULE_OFFSETS && site.rule.kind != RULE_EXPRESSIONS))
            continue;
        add_frame(walk, &site, code_address(&caller));
        if (add_callers(walk, site, caller))
            return true;
        walk->depth = 1;
    }
    return false;
}

static bool unwind(struct walk *walk, const struct code_site *site,
                   const struct sample_request *sample)
{
    static const uint8_t numbers[] = SAMPLED_REGISTERS;
    struct registers registers = {.is_interrupted = true};
    for (size_t i = 0; i < UNWIND_REGISTERS; i++)
        registers.values[numbers[i]] = sample->registers[i];
    walk->stack =
        (struct stack_copy){registers.values[REGISTER_SP], sample->stack, sample->stack_size};
    if (site->rule.kind == RULE_FRAME_POINTER && site->name != 0 &&
        add_callers_of_frameless(walk, &registers))
        return true;
    return add_callers(walk, *site, registers);
}

void stack_walk(struct code_index *index, const struct address_space *space,
                const struct sample_request *sample, struct replies *replies)
{
    static const struct address_space empty;
    struct named_frame frames[UNWIND_DEPTH_MAX];
    struct walk walk = {.index = index, .space = space ? space : &empty, .frames = frames};
    uint64_t address = sample->registers[UNWIND_REGISTER_IP];
    bool has_registers = sample->has_registers && UNWIND_REGISTER_MASK != 0;
    struct code_site site;
    find_site(&walk, address, sample->wants_line, &site);
    /* A 32-bit process has another vDSO than this one. */
    if (site.file == FILE_VDSO && !has_registers)
        site = (struct code_site){.file = FILE_VDSO};
    add_frame(&walk, &site, address);

    struct stack_reply reply = {.is_whole = has_registers && unwind(&walk, &site, sample)};
    if (sample->wants_line) {
        reply.source = site.source;
        reply.line = site.line;
    }
    replies_add_stack(replies, &reply, frames, walk.depth);
}
