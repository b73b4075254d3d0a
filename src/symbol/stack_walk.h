/* Unwinds and names the stack of one sample. */
#pragma once

#include "symbol/code_index.h"

struct address_space {
    uint32_t jit_map;
    size_t count;
    struct code_mapping mappings[];
};

/* Adds the sample's stack_reply. `space` is NULL if it was never described. */
void stack_walk(struct code_index *index, const struct address_space *space,
                const struct sample_request *sample, struct replies *replies);
