#include "collect/profile/sample_queue.h"

#include <stdlib.h>

#include "util/alloc.h"

enum { KERNEL_DEPTH_MAX = STACK_DEPTH_MAX - UNWIND_DEPTH_MAX - 1 };

/* The ids of threads lie between those of the rows and those of the profiler's own processes. */
#define FIRST_THREAD_ID (UINT64_C(1) << 37)

struct queued_sample {
    STAILQ_ENTRY(queued_sample) link;
    struct entity *process;
    pid_t tid;
    uint64_t weight;

    bool has_user_code;
    unsigned generation; /* of the unwinder that has the sample, or 0 */
    uint32_t file;       /* without the unwinder, only this file and offset are known */
    uint64_t offset;

    size_t kernel_depth;
    struct entity *kernel_functions[]; /* the innermost first; the queue or its tables own them */
};

void sample_queue_init(struct sample_queue *queue, struct sampled_processes *processes,
                       struct unwinder_client *unwinder, struct kallsyms *kernel)
{
    *queue = (struct sample_queue){
        processes,
        unwinder,
        kernel,
        .unknown = entity_new_function(FUNCTION_UNKNOWN, ""),
        .unknown_in_kernel = entity_new_function(FUNCTION_UNKNOWN, OBJECT_KERNEL),
        .truncated = entity_new_function(FUNCTION_TRUNCATED, ""),
        .guest = entity_new_function("[guest]", ""),
    };
    STAILQ_INIT(&queue->samples);
}

static void drop_oldest(struct sample_queue *queue)
{
    struct queued_sample *sample = STAILQ_FIRST(&queue->samples);
    STAILQ_REMOVE_HEAD(&queue->samples, link);
    entity_release(sample->process);
    free(sample);
    queue->removed++;
}

void sample_queue_free(struct sample_queue *queue)
{
    while (!STAILQ_EMPTY(&queue->samples))
        drop_oldest(queue);
    entity_release(queue->unknown);
    entity_release(queue->unknown_in_kernel);
    entity_release(queue->truncated);
    entity_release(queue->guest);
}

static void add_kernel_function(struct sample_queue *queue, struct queued_sample *sample,
                                uint64_t address)
{
    struct entity *function = kallsyms_find(queue->kernel, address);
    /* If the kernel hides its names, one frame says as much as all of them. */
    if (sample->kernel_depth == 0 || queue->kernel->length > 0)
        sample->kernel_functions[sample->kernel_depth++] =
            function ? function : queue->unknown_in_kernel;
}

/* A return address can lie just past the function that made the call. */
static void name_kernel_stack(struct sample_queue *queue, struct queued_sample *sample,
                              const struct sample_record *record)
{
    unsigned mode = record_cpu_mode(&record->header);
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
        sample->kernel_functions[sample->kernel_depth++] = queue->guest;
        return;
    }
    for (size_t i = 0; i < record->chain_length && sample->kernel_depth < KERNEL_DEPTH_MAX; i++)
        if (record->chain[i] < PERF_CONTEXT_MAX)
            add_kernel_function(queue, sample, record->chain[i] - (sample->kernel_depth > 0));
    if (sample->kernel_depth == 0 && mode != PERF_RECORD_MISC_USER)
        add_kernel_function(queue, sample, record->ip);
}

void sample_queue_add(struct sample_queue *queue, struct sampled_process *process,
                      const struct sample_record *record, uint64_t weight)
{
    struct user_state state = sample_user_state(record);
    struct queued_sample *sample =
        xmalloc(sizeof *sample + ((size_t)record->chain_length + 1) * sizeof(struct entity *));
    *sample = (struct queued_sample){
        .process = entity_retain(process->entity), .tid = (pid_t)record->tid, .weight = weight};
    STAILQ_INSERT_TAIL(&queue->samples, sample, link);
    queue->added++;
    name_kernel_stack(queue, sample, record);
    sample->has_user_code = state.ip || sample->kernel_depth == 0;
    if (!state.ip)
        return;
    const struct code_mapping *mapping =
        sampled_processes_locate(queue->processes, process, state.ip);
    if (mapping) {
        sample->file = mapping->file;
        sample->offset = state.ip - mapping->start + mapping->offset;
    }
    if (unwinder_client_submit(queue->unwinder, process, &state, sample->kernel_depth == 0))
        sample->generation = queue->unwinder->generation;
}

static uint32_t add_user_stack(const struct sample_queue *queue, struct profile_builder *profile)
{
    const struct user_stack *stack = &queue->stack;
    uint32_t frame =
        stack->is_whole ? NO_FRAME : profile_builder_frame(profile, NO_FRAME, queue->truncated);
    for (size_t i = stack->depth; i-- > 0;)
        frame = profile_builder_frame(profile, frame,
                                      stack->functions[i] ? stack->functions[i] : queue->unknown);
    return frame;
}

static uint32_t add_address_alone(const struct sample_queue *queue,
                                  const struct queued_sample *sample,
                                  struct profile_builder *profile)
{
    const struct code_file *file = code_files_find(queue->processes->files, sample->file);
    struct entity *function =
        file ? unnamed_function(file->object, sample->offset) : entity_retain(queue->unknown);
    uint32_t truncated = profile_builder_frame(profile, NO_FRAME, queue->truncated);
    uint32_t frame = profile_builder_frame(profile, truncated, function);
    entity_release(function);
    return frame;
}

static uint32_t add_task(const struct queued_sample *sample, struct profile_builder *profile)
{
    struct entity *process = sample->process;
    struct entity *thread = NULL;
    if (sample->tid != process->pid)
        entity_update_thread(&thread, process, FIRST_THREAD_ID | (uint32_t)sample->tid, sample->tid,
                             process->start_time, process->name);
    uint32_t task = profile_builder_task(profile, thread ? thread : process);
    entity_release(thread);
    return task;
}

static void add_to_profile(const struct sample_queue *queue, const struct queued_sample *sample,
                           bool unwound, struct profile_builder *profile)
{
    struct profile_sample sum = {add_task(sample, profile), NO_FRAME, 0, 0, 1, sample->weight};
    if (unwound)
        sum.stack = add_user_stack(queue, profile);
    else if (sample->has_user_code)
        sum.stack = add_address_alone(queue, sample, profile);
    for (size_t i = sample->kernel_depth; i-- > 0;)
        sum.stack = profile_builder_frame(profile, sum.stack, sample->kernel_functions[i]);
    if (unwound && queue->stack.line && sample->kernel_depth == 0) {
        sum.source = profile_builder_source(profile, queue->stack.source);
        sum.line = queue->stack.line;
    }
    profile_builder_add(profile, sum);
}

void sample_queue_remove(struct sample_queue *queue, uint64_t limit,
                         struct profile_builder *profile)
{
    while (queue->removed < limit && !STAILQ_EMPTY(&queue->samples)) {
        const struct queued_sample *sample = STAILQ_FIRST(&queue->samples);
        enum unwind_result result =
            sample->generation
                ? unwinder_client_take(queue->unwinder, sample->generation, &queue->stack)
                : UNWIND_FAILED;
        if (result == UNWIND_WAITING)
            return;
        add_to_profile(queue, sample, result == UNWIND_DONE, profile);
        drop_oldest(queue);
    }
}
