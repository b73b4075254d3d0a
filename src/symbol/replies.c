#include "symbol/replies.h"

#include <string.h>

#include "util/array.h"

/* Adds a message of zeros, and copies its fixed part in. Returns the place of the rest. */
static void *add(struct replies *replies, enum message_kind kind, const void *fixed,
                 size_t fixed_size, size_t rest_size)
{
    struct message_header header = {kind, (uint32_t)(fixed_size + rest_size + 7) & ~UINT32_C(7)};
    replies->bytes =
        array_reserve(replies->bytes, &replies->capacity, replies->size + header.size, 1);
    unsigned char *message = memset(replies->bytes + replies->size, 0, header.size);
    replies->size += header.size;
    memcpy(message, fixed, fixed_size);
    memcpy(message, &header, sizeof header);
    return message + fixed_size;
}

void replies_add_name(struct replies *replies, const struct name_reply *reply, const char *text)
{
    size_t length = strnlen(text, UNWIND_NAME_MAX);
    memcpy(add(replies, REPLY_NAME, reply, sizeof *reply, length + 1), text, length);
}

void replies_add_stack(struct replies *replies, const struct stack_reply *reply,
                       const struct named_frame *frames, size_t depth)
{
    size_t size = depth * sizeof *frames;
    memcpy(add(replies, REPLY_STACK, reply, sizeof *reply, size), frames, size);
}
