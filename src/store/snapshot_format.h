/* The flags and limits of a stored snapshot, which doc/format.md specifies. */
#pragma once

#include <stdint.h>

enum { STORED_SNAPSHOT_INTERRUPTED = 1, STORED_SNAPSHOT_SECTIONS = 2, STORED_SNAPSHOT_TRAILER = 4 };
enum { STORED_TASK_THREAD = 1, STORED_TASK_OUTSIDE = 2 };
enum { STORED_ROW_EXITED = 1, STORED_ROW_SPLIT = 2, STORED_ROW_DIVIDED = 4, STORED_ROW_NAMED = 8 };

/* The three bits above those flags are the row's enum task_state. */
enum { STORED_ROW_STATE_SHIFT = 4, STORED_ROW_STATE_MASK = 7 };

/* A stored profile keeps numbers of the same kind together, because they then compress better. */
enum profile_column {
    COLUMN_OF_NAME_NUMBERS,
    COLUMN_OF_NAME_TEXTS,
    COLUMN_OF_DEPTHS,
    COLUMN_OF_STACKS,
    COLUMN_OF_TASKS,
    COLUMN_OF_COUNTS,
    COLUMN_OF_WEIGHTS,
    COLUMN_OF_LINES,
    PROFILE_COLUMNS,
};

/* The most tasks in a snapshot, and the most rows in each of its lists. */
enum { STORED_ITEMS_MAX = 1 << 20 };

/* The texts of tasks and functions are limited because many rows can show one, so a small file
 * could print a lot. */
enum { STORED_TEXT_MAX = 4095 };

/* 52 days */
#define STORED_DURATION_MAX (INT64_C(1) << 52)

/*
 * A parsed snapshot may take this much memory, plus this many bytes for each byte that the snapshot
 * and its run header have in the file. A row's size includes the texts of its task. Real tasks and
 * rows all differ, so each takes several bytes of the file, however well its texts compress.
 */
enum { PARSED_BASE_MIB = 16, PARSED_PER_BYTE = 4096 };
