#include "data/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

#define ALL_ROWS(sample)                                                             \
    {                                                                                \
        &(sample)->processes, &(sample)->threads, &(sample)->parts, &(sample)->cpus, \
            &(sample)->departed, &(sample)->dropped[0], &(sample)->dropped[1],       \
            &(sample)->dropped[2]                                                    \
    }

static size_t head_size(size_t events)
{
    return sizeof(struct sample) + events * sizeof(struct count);
}

struct sample *sample_new(size_t events)
{
    struct sample *sample = calloc(1, head_size(events));
    if (!sample)
        return NULL;
    struct rows *lists[] = ALL_ROWS(sample);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->events = events;
    sample->references = 1;
    sample->events = events;
    return sample;
}

struct sample *sample_new_with_idle(size_t events)
{
    struct sample *sample = sample_new(events);
    if (sample && !(sample->idle = sample_new(events))) {
        free(sample);
        return NULL;
    }
    return sample;
}

struct sample *sample_copy(const struct sample *sample)
{
    struct sample *copy = malloc(head_size(sample->events));
    if (!copy)
        return NULL;
    memcpy(copy, sample, head_size(sample->events));
    copy->references = 1;
    copy->idle = NULL;
    const struct rows *from[] = ALL_ROWS(sample);
    struct rows *to[] = ALL_ROWS(copy);
    bool room = true;
    for (size_t list = 0; list < COUNT_OF(to); list++) {
        *to[list] = (struct rows){.events = sample->events};
        for (size_t i = 0; room && i < from[list]->length; i++)
            room = rows_add_copy(to[list], rows_at(from[list], i));
    }
    if (room)
        return copy;
    sample_release(copy);
    return NULL;
}

void sample_seal(struct sample *sample)
{
    for (; sample; sample = sample->idle) {
        struct rows *lists[] = ALL_ROWS(sample);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            rows_seal(lists[i]);
    }
}

struct sample *sample_retain(struct sample *sample)
{
    if (sample)
        sample->references++;
    return sample;
}

void sample_release(struct sample *sample)
{
    while (sample && --sample->references == 0) {
        struct sample *idle = sample->idle;
        struct rows *lists[] = ALL_ROWS(sample);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            rows_free(lists[i]);
        free(sample);
        sample = idle;
    }
}

const struct row *sample_find(const struct sample *sample, uint64_t id, bool thread)
{
    const struct row *process = rows_find(&sample->processes, id);
    if (!thread || (process && !process->split))
        return process;
    return rows_find(&sample->threads, id);
}

void sample_mark_gap(struct sample *sample)
{
    for (int64_t time = sample->time; sample; sample = sample->idle) {
        sample->gap = time;
        rows_mark_partial(&sample->processes);
        rows_mark_partial(&sample->threads);
        rows_mark_partial(&sample->parts);
    }
}

void sample_zero_counts(const struct sample *sample, const struct run *run, const struct task *task,
                        struct count *counts)
{
    run_zero_counts(run, counts);
    if (sample->gap)
        counts_mark_partial(counts, sample->events);
    for (size_t i = 0; task->outside && i < sample->events; i++)
        counts[i].quality = run->events[i].quality ? run->events[i].quality : QUALITY_NOT_ATTACHED;
}

bool sample_lacks_subtree(const struct sample *sample, const struct task *task)
{
    return task->outside || sample->pruned || sample->gap;
}

size_t sample_bytes(const struct sample *sample)
{
    size_t bytes = 0;
    for (; sample; sample = sample->idle) {
        const struct rows *lists[] = ALL_ROWS(sample);
        bytes += head_size(sample->events);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            bytes += rows_bytes(lists[i]);
    }
    return bytes;
}

void losses_add(struct losses *sum, const struct losses *more)
{
    sum->process_events += more->process_events;
    sum->samples += more->samples;
    sum->tasks += more->tasks;
}
