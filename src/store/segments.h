/*
 * Lists, opens, renames and removes the files of one recording, which are called its segments.
 * Rotation renames FILE to FILE.000001, the next time to FILE.000002, and so on. FILE itself has
 * the number that it will be renamed to, so the number of a segment never changes.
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
    uint32_t *numbers; /* of the rotated segments, in ascending order */
    size_t length;
    size_t capacity;
};

/* The path must outlive `segments`. Call segments_close after a failure too. */
bool segments_open(struct segments *segments, const char *path, struct error *error);
void segments_close(struct segments *segments);

/* Lists the folder again. No other function changes `numbers`. */
bool segments_scan(struct segments *segments, struct error *error);

/* The number of FILE itself. */
uint32_t segments_current(const struct segments *segments);

/* The number of the nearest segment after or before `number`, or 0 if there is none. */
uint32_t segments_neighbour(const struct segments *segments, uint32_t number, bool later);

void segments_name(char name[SEGMENT_NAME_SIZE], const char *base, uint32_t number);

/* Opens a segment for reading. On failure, returns -1 and sets errno. */
int segments_open_file(const struct segments *segments, uint32_t number);

/* The remaining functions are for a recorder, and follow no symbolic link. */

/* Whether the recording's folder has an entry of this name. */
bool segments_has(const struct segments *segments, const char *name);

/* Whether FILE is still the file that `fd` is open on. */
bool segments_is_current(const struct segments *segments, int fd);

/* Fails if `to` exists. */
bool segments_rename(const struct segments *segments, const char *from, const char *to,
                     struct error *error);
bool segments_remove(const struct segments *segments, const char *name, struct error *error);

/* Removes all but the newest `keep` of the rotated segments. */
bool segments_remove_oldest(const struct segments *segments, size_t keep, struct error *error);
