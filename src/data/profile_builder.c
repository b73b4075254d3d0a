#include "data/profile_builder.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

void profile_builder_init(struct profile_builder *builder, const struct profile_info *info)
{
    *builder = (struct profile_builder){.profile = xcalloc(1, sizeof *builder->profile)};
    builder->profile->info = *info;
    builder->profile->references = 1;
}

struct profile *profile_builder_finish(struct profile_builder *builder)
{
    struct profile *profile = builder->profile;
    struct map *maps[] = {&builder->tasks, &builder->functions, &builder->sources, &builder->frames,
                          &builder->samples};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i], NULL);
    if (profile->frames)
        profile->frames =
            xreallocarray(profile->frames, profile->frame_count, sizeof *profile->frames);
    if (profile->samples)
        profile->samples =
            xreallocarray(profile->samples, profile->sample_count, sizeof *profile->samples);
    *builder = (struct profile_builder){0};
    return profile;
}

size_t profile_builder_bytes(const struct profile_builder *builder)
{
    const struct profile *profile = builder->profile;
    size_t items = profile->tasks.length + profile->functions.length + profile->sources.length +
                   profile->frame_count + profile->sample_count;
    /* A map is about half full. */
    return builder->name_bytes + items * 2 * sizeof(struct map_slot) +
           profile->frame_count * sizeof *profile->frames +
           profile->sample_count * sizeof *profile->samples;
}

/* A process and its main thread have the same id, and a task that is renamed keeps its id. */
uint32_t profile_builder_task(struct profile_builder *builder, struct entity *task)
{
    struct list *tasks = &builder->profile->tasks;
    uint64_t key = hash_mix(task->id, entity_part_key(entity_process(task)));
    size_t index = map_index(&builder->tasks, key, tasks->length);
    if (index == tasks->length) {
        list_add(tasks, entity_retain(task));
        builder->name_bytes += task->bytes + (task->process ? task->process->bytes : 0);
    }
    return (uint32_t)index;
}

uint32_t profile_builder_source(struct profile_builder *builder, const char *path)
{
    struct list *sources = &builder->profile->sources;
    size_t index = map_index(&builder->sources, text_hash(path), sources->length);
    if (index == sources->length) {
        list_add(sources, xstrdup(path));
        builder->name_bytes += strlen(path) + 1;
    }
    return (uint32_t)index;
}

uint32_t profile_builder_frame(struct profile_builder *builder, uint32_t caller,
                               struct entity *function)
{
    struct profile *profile = builder->profile;
    size_t callee = map_index(&builder->functions, function->id, profile->functions.length);
    if (callee == profile->functions.length) {
        list_add(&profile->functions, entity_retain(function));
        builder->name_bytes += function->bytes;
    }
    size_t index = map_index(&builder->frames, hash_mix(caller, callee), profile->frame_count);
    if (index == profile->frame_count) {
        profile->frames = array_reserve(profile->frames, &builder->frame_capacity,
                                        ++profile->frame_count, sizeof *profile->frames);
        profile->frames[index] = (struct stack_frame){caller, (uint32_t)callee};
    }
    return (uint32_t)index;
}

void profile_builder_add(struct profile_builder *builder, struct profile_sample sample)
{
    struct profile *profile = builder->profile;
    uint64_t key =
        hash_mix(hash_mix(sample.task, sample.stack), (uint64_t)sample.source << 32 | sample.line);
    size_t index = map_index(&builder->samples, key, profile->sample_count);
    profile->count += sample.count;
    profile->weight += sample.weight;
    if (index < profile->sample_count) {
        profile->samples[index].count += sample.count;
        profile->samples[index].weight += sample.weight;
        return;
    }
    profile->samples = array_reserve(profile->samples, &builder->sample_capacity,
                                     ++profile->sample_count, sizeof *profile->samples);
    profile->samples[index] = sample;
}

/* `copies` has, for each frame of `from`, its index in the builder's profile plus 1, or 0. */
static uint32_t copy_stack(struct profile_builder *builder, const struct profile *from,
                           uint32_t stack, uint32_t *copies)
{
    uint32_t missing[STACK_DEPTH_MAX];
    size_t depth = 0;
    uint32_t frame = stack;
    for (; frame != NO_FRAME && !copies[frame]; frame = from->frames[frame].caller)
        missing[depth++] = frame;
    uint32_t copy = frame == NO_FRAME ? NO_FRAME : copies[frame] - 1;
    while (depth-- > 0) {
        copy = profile_builder_frame(builder, copy, profile_function(from, missing[depth]));
        copies[missing[depth]] = copy + 1;
    }
    return copy;
}

void profile_builder_merge(struct profile_builder *builder, const struct profile *from,
                           task_selector *select, const void *context)
{
    const uint32_t left_out = UINT32_MAX;
    uint32_t *copies = xcalloc(from->frame_count + from->tasks.length + 1, sizeof *copies);
    uint32_t *tasks = copies + from->frame_count;
    for (size_t i = 0; i < from->tasks.length; i++) {
        struct entity *task = select ? select(context, from->tasks.items[i]) : from->tasks.items[i];
        tasks[i] = task ? profile_builder_task(builder, task) : left_out;
    }
    for (size_t i = 0; i < from->sample_count; i++) {
        struct profile_sample sample = from->samples[i];
        sample.task = tasks[sample.task];
        if (sample.task == left_out)
            continue;
        sample.stack = copy_stack(builder, from, sample.stack, copies);
        if (sample.line)
            sample.source = profile_builder_source(builder, from->sources.items[sample.source]);
        profile_builder_add(builder, sample);
    }
    free(copies);
}
