/* Reads the small files of /proc and /sys, lists folders, and compares and locks open files. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Reads up to size - 1 bytes of `path`, relative to `dir` or AT_FDCWD, and adds a zero. One read
 * is enough for the kernel's single-record files. Returns the length, or -1 with errno set.
 */
ssize_t file_read(int dir, const char *path, char *text, size_t size);

/* Reads a file that holds one integer. */
bool file_read_number(int dir, const char *path, long *number);

/* On failure, returns NULL and sets errno. */
DIR *file_open_folder(int dir, const char *path);

/* Returns NULL after the last name. errno is then 0, unless the listing failed. */
const char *file_next_name(DIR *folder);

/* Closes `*fd` if it is open, and sets it to -1. Keeps errno. */
void file_close(int *fd);

/* Whether both descriptors are open on the same file. */
bool file_is_same(int a, int b);

/* Whether a file is now shorter than `*size`, as after a copytruncate. If so, updates `*size`. */
bool file_has_shrunk(int fd, uint64_t *size);

/* Locks a file until it is closed. Fails if it is locked already, but not if locks do not work. */
bool file_lock(int fd);

/* Whether file_lock has locked the file through another open of it. */
bool file_is_locked(int fd);
