/* Where the unwinder gets its files from, since it can open none itself. */
#pragma once

#include "symbol/protocol.h"

struct file_source {
    /* Returns a descriptor that the caller must close, or -1. */
    int (*ask)(void *context, const struct file_request *request);
    void *context;
};

static inline int file_source_open(const struct file_source *source, uint32_t file)
{
    return source->ask(source->context,
                       &(struct file_request){.file = file, .kind = FILE_REQUEST_ITSELF});
}
