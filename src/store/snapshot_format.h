/* A snapshot as bytes. It has all its tasks, and so can be read without any other snapshot. */
#pragma once

#include "data/snapshot.h"
#include "store/varint.h"
#include "system/process_identity.h"
#include "util/hash_map.h"

enum { PACKED_TASK_THREAD = 1, PACKED_TASK_OUTSIDE = 2 };
enum {
    PACKED_ROW_EXITED = 1,
    PACKED_ROW_SPLIT = 2,
    PACKED_ROW_DIVIDED = 4,
    PACKED_ROW_NAMED = 8,
};

/* The most tasks of a snapshot, and the most rows of each of its lists. */
enum { PACKED_ITEMS_MAX = 1 << 20 };

/* Of a task. Any number of rows can show one text, so a small file could print without end. */
enum { PACKED_TEXT_MAX = 4095 };
_Static_assert(PACKED_TEXT_MAX + 1 >= IDENTITY_TEXT_SIZE && PACKED_TEXT_MAX + 1 >= CMDLINE_SIZE,
               "a live sample must fit a recording");

/*
 * A snapshot may take this much memory, plus this many bytes for each byte that it and its block's
 * origin have in the file. A row counts with the texts of its task. Real tasks and rows all differ,
 * and so take several bytes each, however well their texts compress.
 */
enum { UNPACKED_BASE_MIB = 16, UNPACKED_PER_BYTE = 4096 };

/* 52 days */
#define PACKED_DURATION_MAX (INT64_C(1) << 52)

/* Adds all but its time. Without memory, `out` has failed. Returns false if it is past a limit. */
bool pack_snapshot(struct buffer *out, const struct snapshot *snapshot);

/* Set the first four fields, and zero the rest. */
struct unpacker {
    size_t packed_events;
    size_t events;
    int sources[EVENTS_MAX]; /* for each of `events`, its index among the packed, or -1 */
    uint64_t id_base;        /* is added to ids, so that those of two runs differ */

    struct map recent;  /* tasks, for the next snapshots to share */
    struct map earlier; /* those of the runs before that may live on, by their thread's id */
};

/*
 * Takes the snapshot's memory off `*allowance`. Returns NULL if that falls below 0 or `wire` has
 * failed, or else without memory.
 */
struct snapshot *unpack_snapshot(struct unpacker *unpacker, struct wire *wire, int64_t *allowance);

/* A task of these totals keeps its id if it comes again in a new run. False without memory. */
bool unpacker_carry_over(struct unpacker *unpacker, const struct snapshot *totals);
void unpacker_free(struct unpacker *unpacker);
