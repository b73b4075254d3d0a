/* Builds a profile, and merges the samples that have the same task, stack and source line. */
#pragma once

#include "data/profile.h"
#include "util/hash_map.h"

struct profile_builder {
    struct profile *profile; /* valid at every step, but changing until it is finished */
    size_t frame_capacity;
    size_t sample_capacity;
    size_t name_bytes; /* of the tasks, functions and sources */

    /* Each gives the index of an item in the profile. */
    struct map tasks;
    struct map functions;
    struct map sources;
    struct map frames;
    struct map samples;
};

void profile_builder_init(struct profile_builder *builder, const struct profile_info *info);

/* Frees the builder, and gives its profile to the caller. */
struct profile *profile_builder_finish(struct profile_builder *builder);

/* About the memory that the builder and its profile take. This costs no time. */
size_t profile_builder_bytes(const struct profile_builder *builder);

/* Each of these adds an item unless the profile has it, and returns the item's index. */
uint32_t profile_builder_task(struct profile_builder *builder, struct entity *task);
uint32_t profile_builder_source(struct profile_builder *builder, const char *path);
uint32_t profile_builder_frame(struct profile_builder *builder, uint32_t caller,
                               struct entity *function);

void profile_builder_add(struct profile_builder *builder, struct profile_sample sample);

/* Returns the task under which to add a task's samples, or NULL to leave those samples out. */
typedef struct entity *task_selector(const void *context, struct entity *task);

/* Adds the samples of another profile, but not its info. Without a selector, it adds them all. */
void profile_builder_merge(struct profile_builder *builder, const struct profile *from,
                           task_selector *select, const void *context);
