#include "model/profile_prune.h"

#include <stdlib.h>

#include "util/text.h"

/* No real task has an id with this bit. */
#define MERGED_ID (UINT64_C(1) << 63)

/* A process without a PID, which stands for all that have these labels. */
static struct entity *new_merged_process(const char *name, const char *program,
                                         const struct entity *labels)
{
    uint64_t id = hash_mix(hash_mix(hash_mix(text_hash(name), text_hash(program)), labels->uid),
                           text_hash(labels->cgroup));
    return entity_new_process(&(struct entity){.id = id | MERGED_ID,
                                               .name = name,
                                               .cmdline = "",
                                               .user = labels->user,
                                               .cgroup = labels->cgroup,
                                               .uid = labels->uid,
                                               .program = program,
                                               .container = labels->container});
}

struct exits {
    const struct snapshot *totals;
    struct entity **merged; /* holds the last result, until the builder has retained it */
};

/* Exited processes merge by their name, user and cgroup, and exited threads by their process. */
static struct entity *merge_if_exited(const void *context, struct entity *task)
{
    const struct exits *exits = context;
    const struct entity *process = entity_process(task);
    const struct row *process_row = rows_find(&exits->totals->processes, process->id);
    const struct row *thread_row = rows_find(&exits->totals->threads, task->id);
    entity_release(*exits->merged);
    *exits->merged = NULL;
    if (!process_row || process_row->exited)
        *exits->merged = new_merged_process(process->name, process->program, process);
    else if (task->process && (!thread_row || thread_row->exited))
        entity_update_thread(exits->merged, task->process, process->id | MERGED_ID, 0,
                             process->start_time, "[other]");
    return *exits->merged ? *exits->merged : task;
}

static struct profile *restart(struct profile_builder *builder)
{
    struct profile *old = profile_builder_finish(builder);
    profile_builder_init(builder, &old->info);
    return old;
}

static void merge_exited_tasks(struct profile_builder *builder, const struct snapshot *totals)
{
    struct profile *old = restart(builder);
    struct entity *merged = NULL;
    profile_builder_merge(builder, old, merge_if_exited, &(struct exits){totals, &merged});
    entity_release(merged);
    profile_release(old);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct profile_sample *a = left;
    const struct profile_sample *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->stack, b->stack);
}

static void copy_whole(struct profile_builder *builder, const struct profile *from,
                       struct profile_sample sample)
{
    struct entity *functions[STACK_DEPTH_MAX];
    size_t depth = 0;
    for (uint32_t at = sample.stack; at != NO_FRAME; at = from->frames[at].caller)
        functions[depth++] = profile_function(from, at);
    for (sample.stack = NO_FRAME; depth > 0;)
        sample.stack = profile_builder_frame(builder, sample.stack, functions[--depth]);
    sample.task = profile_builder_task(builder, profile_task(from, &sample));
    if (sample.line)
        sample.source = profile_builder_source(builder, from->sources.items[sample.source]);
    profile_builder_add(builder, sample);
}

/*
 * As the new profile fills, the samples that are left lose first their callers and line, then their
 * task, and at last their function, which happens only if the names alone would take the memory.
 */
static void merge_light_stacks(struct profile_builder *builder, size_t max_bytes)
{
    struct profile *old = restart(builder);
    struct entity *truncated = entity_new_function(FUNCTION_TRUNCATED, "");
    struct entity *unknown = entity_new_function(FUNCTION_UNKNOWN, "");
    struct entity *other = new_merged_process("[other]", "", unknown);
    qsort(old->samples, old->sample_count, sizeof *old->samples, heaviest_first);
    for (size_t i = 0; i < old->sample_count; i++) {
        const struct profile_sample *sample = &old->samples[i];
        size_t bytes = profile_builder_bytes(builder);
        if (bytes < max_bytes / 4) {
            copy_whole(builder, old, *sample);
            continue;
        }
        struct entity *task = bytes < max_bytes / 2 ? profile_task(old, sample) : other;
        struct entity *function = profile_function(old, sample->stack);
        if (bytes >= max_bytes / 8 * 5 && !map_get(&builder->functions, function->id))
            function = unknown;
        struct profile_sample cut = {.count = sample->count, .weight = sample->weight};
        cut.task = profile_builder_task(builder, task);
        cut.stack = profile_builder_frame(builder, NO_FRAME, truncated);
        cut.stack = profile_builder_frame(builder, cut.stack, function);
        profile_builder_add(builder, cut);
    }
    entity_release(other);
    entity_release(unknown);
    entity_release(truncated);
    profile_release(old);
}

void profile_prune(struct profile_builder *builder, const struct snapshot *totals, size_t max_bytes)
{
    if (profile_builder_bytes(builder) <= max_bytes)
        return;
    merge_exited_tasks(builder, totals);
    if (profile_builder_bytes(builder) > max_bytes / 2)
        merge_light_stacks(builder, max_bytes);
    struct profile_info *info = &builder->profile->info;
    info->flags |= PROFILE_MERGED;
    if (!info->notice[0])
        text_copy(info->notice, sizeof info->notice, PROFILE_MERGED_NOTICE);
}
