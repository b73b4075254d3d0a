/* Makes up the samples of a profile from text. */
#pragma once

#include <stdlib.h>

#include "data/profile_builder.h"
#include "unit.h"

/*
 * Adds `count` samples that weigh 1,000 each. A stack is like "main;read;vfs_read@[kernel]", where
 * the object is "app" unless it is given. A line that is not 0 lies in "/src/app.c".
 */
static inline void fake_stack(struct profile_builder *builder, struct entity *task,
                              const char *stack, uint64_t count, uint32_t line)
{
    char name[256];
    uint32_t frame = NO_FRAME;
    while (text_next_item(&stack, ";", name, sizeof name)) {
        char *object = strchr(name, '@');
        if (object)
            *object++ = '\0';
        struct entity *function = entity_new_function(name, object ? object : "app");
        frame = profile_builder_frame(builder, frame, function);
        entity_release(function);
    }
    uint32_t source = line ? profile_builder_source(builder, "/src/app.c") : 0;
    profile_builder_add(builder, (struct profile_sample){profile_builder_task(builder, task), frame,
                                                         source, line, count, count * 1000});
}
