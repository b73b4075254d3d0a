/*
 * Decides whether a process's files in /proc must be read again, by the marks that its slices
 * carry. marks.bpf.h says what each mark stands for.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "collect/bpf/slice.h"

/* All zeros stands for a process of which nothing has been read. */
struct change_marks {
    uint32_t resident;
    uint32_t arguments;
    uint8_t title_reads;    /* since the arguments last changed */
    bool memory_is_current; /* the caller sets this when it reads the memory */
    bool was_seen;          /* in a slice of this interval; the caller clears this */
};

/* Takes the marks of a slice. `thread_memory` keeps the last memory mark of the slice's thread. */
static inline void change_marks_note(struct change_marks *marks, uint32_t *thread_memory,
                                     const struct slice_marks *slice)
{
    if (slice->memory == SLICE_NO_MARK || slice->memory != *thread_memory ||
        slice->resident != marks->resident)
        marks->memory_is_current = false;
    if (slice->arguments == SLICE_NO_MARK || slice->arguments != marks->arguments)
        marks->title_reads = 0;
    *thread_memory = slice->memory;
    marks->resident = slice->resident;
    marks->arguments = slice->arguments;
    marks->was_seen = true;
}

/* A process that was stuck all through the interval has a row, but no slice. */
static inline bool change_marks_memory_is_due(const struct change_marks *marks)
{
    return !marks->memory_is_current || !marks->was_seen;
}

/*
 * The command line is read later than its mark was taken, and may have been another one in between.
 * So it takes a second read under the same mark to confirm it.
 */
static inline bool change_marks_title_is_due(const struct change_marks *marks)
{
    return marks->title_reads < 2;
}

static inline void change_marks_note_title_read(struct change_marks *marks)
{
    if (change_marks_title_is_due(marks))
        marks->title_reads++;
}
