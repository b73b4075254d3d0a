#include "symbol/unwinder.h"

#include <stdlib.h>

#include "symbol/stack_walk.h"
#include "util/alloc.h"

void unwinder_init(struct unwinder *unwinder, const struct file_source *source,
                   struct unwinder_status *status)
{
    *unwinder = (struct unwinder){.index = code_index_new(source, status, &unwinder->replies)};
}

void unwinder_free(struct unwinder *unwinder)
{
    code_index_free(unwinder->index);
    map_free(&unwinder->spaces, free);
    free(unwinder->replies.bytes);
}

static bool describe_space(struct unwinder *unwinder, const struct address_space_request *request)
{
    if (request->header.size < sizeof *request)
        return false;
    size_t size = request->header.size - sizeof *request;
    struct address_space *space = xmalloc(sizeof *space + size);
    space->jit_map = request->jit_map;
    space->count = size / sizeof *request->mappings;
    memcpy(space->mappings, request->mappings, size);
    free(map_get(&unwinder->spaces, request->space));
    map_put(&unwinder->spaces, request->space, space);
    return true;
}

static bool take_sample(struct unwinder *unwinder, const struct sample_request *request)
{
    if (request->header.size < sizeof *request ||
        request->stack_size > request->header.size - sizeof *request)
        return false;
    stack_walk(unwinder->index, map_get(&unwinder->spaces, request->space), request,
               &unwinder->replies);
    return true;
}

static bool forget(struct unwinder *unwinder, const struct forget_request *request)
{
    if (request->header.size < sizeof *request)
        return false;
    if (request->header.kind == REQUEST_FORGET_FILE) {
        code_index_forget(unwinder->index, request->number);
    } else {
        free(map_get(&unwinder->spaces, request->number));
        map_remove(&unwinder->spaces, request->number);
    }
    return true;
}

bool unwinder_handle(struct unwinder *unwinder, const struct message_header *request)
{
    const void *whole = request;
    switch (request->kind) {
    case REQUEST_ADDRESS_SPACE:
        return describe_space(unwinder, whole);
    case REQUEST_SAMPLE:
        return take_sample(unwinder, whole);
    case REQUEST_FORGET_SPACE:
    case REQUEST_FORGET_FILE:
        return forget(unwinder, whole);
    default:
        return false;
    }
}
