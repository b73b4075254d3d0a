/* The replies that wait to be sent. */
#pragma once

#include <stddef.h>

#include "symbol/protocol.h"

/* All zeros is an empty buffer. */
struct replies {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
};

/* The header of each reply is filled in here. */
void replies_add_name(struct replies *replies, const struct name_reply *reply, const char *text);
void replies_add_stack(struct replies *replies, const struct stack_reply *reply,
                       const struct named_frame *frames, size_t depth);
