/*
 * The files of one recording. Rotation renames FILE to FILE.000001, the next time to FILE.000002,
 * and so on. So a segment keeps its number: FILE itself has the one that it will be renamed to.
 */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

enum { SEGMENT_NAME_SIZE = NAME_MAX + 64 };

struct segments {
    int folder;
    const char *name;  /* of FILE in that folder */
    uint32_t *numbers; /* of those that were rotated, in order */
    size_t length;
    size_t capacity;
};

/* The path must outlive them. Close them after a failure too. */
bool segments_open(struct segments *segments, const char *path, struct error *error);
void segments_close(struct segments *segments);

/* Lists the folder anew. */
bool segments_scan(struct segments *segments, struct error *error);

/* The number of FILE itself. */
uint32_t segments_current(const struct segments *segments);

/* The nearest number above or below one, or 0. */
uint32_t segments_neighbour(const struct segments *segments, uint32_t number, bool later);

void segments_name(char name[SEGMENT_NAME_SIZE], const char *base, uint32_t number);

/* Opens one to read it. Returns -1 with errno set. */
int segments_read(const struct segments *segments, uint32_t number);

/* The rest is for a recorder. It follows no link, and leaves `numbers` as they were scanned. */

/* Whether their folder has anything of this name. */
bool segments_has(const struct segments *segments, const char *name);

/* Whether FILE is still the file that is open. */
bool segments_is_current(const struct segments *segments, int fd);

/* It replaces nothing. */
bool segments_rename(const struct segments *segments, const char *from, const char *to,
                     struct error *error);
bool segments_remove(const struct segments *segments, const char *name, struct error *error);

/* Removes all but the newest `keep` of the rotated ones. */
bool segments_remove_oldest(const struct segments *segments, size_t keep, struct error *error);
