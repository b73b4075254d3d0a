/* The samples that wait for the unwinder. Each leaves the queue, in order, as part of a profile. */
#pragma once

#include <sys/queue.h>

#include "collect/profile/unwinder_client.h"
#include "data/profile_builder.h"
#include "system/kallsyms.h"

struct sample_queue {
    struct sampled_processes *processes;
    struct unwinder_client *unwinder;
    struct kallsyms *kernel;

    STAILQ_HEAD(, queued_sample) samples;
    uint64_t added; /* these two count samples since the start */
    uint64_t removed;

    struct entity *unknown;
    struct entity *unknown_in_kernel;
    struct entity *truncated;
    struct entity *guest;
    struct user_stack stack;
};

void sample_queue_init(struct sample_queue *queue, struct sampled_processes *processes,
                       struct unwinder_client *unwinder, struct kallsyms *kernel);
void sample_queue_free(struct sample_queue *queue);

/* Names the kernel's part of the stack, and submits the rest. Nothing of `record` is kept. */
void sample_queue_add(struct sample_queue *queue, struct sampled_process *process,
                      const struct sample_record *record, uint64_t weight);

/* Moves the samples that are ready into a profile, until `removed` reaches `limit`. */
void sample_queue_remove(struct sample_queue *queue, uint64_t limit,
                         struct profile_builder *profile);
