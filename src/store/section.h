/* The tagged, optional sections that can end a run header or a snapshot. See doc/format.md. */
#pragma once

#include "util/varint.h"

/* Recordings store these numbers. */
enum section_tag {
    SECTION_TAG_END,
    SECTION_TAG_PROFILE,
    SECTION_TAG_NAMES,
    SECTION_TAG_MACHINE,
    SECTION_TAG_INTERRUPTS,
    SECTION_TAG_QUOTAS,
    SECTION_TAG_CONTENTION,
};

/* Writes the length of the bytes and then the bytes, and frees them. */
void section_write_bytes(struct buffer *out, struct buffer *bytes);

/* Returns a reader for what section_write_bytes wrote, and moves past that. */
struct varint_reader section_read_bytes(struct varint_reader *in);

/* Ends a snapshot with the size of its sections, so that a reader can find them first. */
void section_write_trailer(struct buffer *out, size_t sections_size);

/* The content of the first section with this tag, in a snapshot that has a trailer; else empty. */
struct varint_reader section_find_by_trailer(struct varint_reader *in, enum section_tag tag);

/* Moves past the next section. Returns its tag, which is SECTION_TAG_END after the last. */
uint64_t section_read(struct varint_reader *in, struct varint_reader *content);
