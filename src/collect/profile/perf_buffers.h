/*
 * The kernel's ring buffers for samples, one for each CPU. All sampling events on a CPU write to
 * its buffer, so the memory does not depend on the number of tasks.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "util/error.h"
#include "util/string_buffer.h"

struct perf_buffer {
    unsigned cpu;
    int fd;                            /* of an event that only owns the buffer */
    struct perf_event_mmap_page *page; /* the records follow this page */
    uint64_t listed;                   /* the position up to which records are in `records` */
    size_t samples;                    /* among those records */
};

struct perf_buffers {
    int epoll; /* readable when a buffer is a quarter full */
    struct perf_buffer *buffers;
    size_t length;
    size_t size;            /* of each, without its first page */
    char online_cpus[4096]; /* as the kernel listed them when the buffers were opened */
    uint64_t cpu_starts;    /* changes whenever one of those CPUs starts again */

    struct listed_record *records;
    size_t record_count;
    size_t record_capacity;
    size_t most_samples;   /* that one buffer had at the last read */
    struct buffer wrapped; /* a copy of a record that wraps around the end of its buffer */
};

/* Each buffer holds that many samples, if memory allows. Close them after a failure too. */
bool perf_buffers_open(struct perf_buffers *buffers, unsigned samples, struct error *error);
void perf_buffers_close(struct perf_buffers *buffers);

/* How much of a stack to copy. Each sample takes that much of its buffer, however small its stack.
 */
uint32_t perf_buffers_stack_size(const struct perf_buffers *buffers);

/* Whether a CPU has gone offline or come online since the buffers were opened. */
bool perf_buffers_are_outdated(const struct perf_buffers *buffers);

typedef void record_visitor(void *context, const struct perf_event_header *record);

/*
 * Takes the records of all buffers in order of time: a mapping comes before the samples in it.
 * Returns false if a buffer was full. The kernel reports its losses only with the next record that
 * it writes there, which may never come.
 */
bool perf_buffers_read(struct perf_buffers *buffers, record_visitor *visit, void *context);
