/*
 * The files of one recording. Rotation renames FILE to FILE.000001, the next time to FILE.000002,
 * and so on. So a volume keeps its number: FILE itself has the one that it will be renamed to.
 */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

enum { VOLUME_NAME_SIZE = NAME_MAX + 64 };

struct volumes {
    int folder;
    const char *name;  /* of FILE in that folder */
    uint32_t *numbers; /* of those that were rotated, in order */
    size_t length;
    size_t capacity;
};

/* The path must outlive them. Close them after a failure too. */
bool volumes_open(struct volumes *volumes, const char *path, struct error *error);
void volumes_close(struct volumes *volumes);

/* Lists the folder anew. */
bool volumes_scan(struct volumes *volumes, struct error *error);

/* The number of FILE itself. */
uint32_t volumes_current(const struct volumes *volumes);

/* The nearest number above or below one, or 0. */
uint32_t volumes_neighbour(const struct volumes *volumes, uint32_t number, bool later);

void volumes_name(char name[VOLUME_NAME_SIZE], const char *base, uint32_t number);

/* Opens one to read it. Returns -1 with errno set. */
int volumes_read(const struct volumes *volumes, uint32_t number);

/* The rest is for a recorder. It follows no link, and leaves `numbers` as they were scanned. */

/* Whether their folder has anything of this name. */
bool volumes_has(const struct volumes *volumes, const char *name);

/* Whether FILE is still the file that is open. */
bool volumes_is_current(const struct volumes *volumes, int fd);

/* It replaces nothing. */
bool volumes_rename(const struct volumes *volumes, const char *from, const char *to,
                    struct error *error);
bool volumes_remove(const struct volumes *volumes, const char *name, struct error *error);

/* Removes all but the newest `keep` of the rotated ones. */
bool volumes_remove_oldest(const struct volumes *volumes, size_t keep, struct error *error);
