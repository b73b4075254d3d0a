/* Reading the small files of /proc and /sys, and other small uses of descriptors. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Reads up to size - 1 bytes of `path` below the directory `dir` (or AT_FDCWD) and terminates
 * them. It reads once, which for the kernel's one-record files is all there is. Returns the
 * length, or -1 with errno set.
 */
ssize_t file_read(int dir, const char *path, char *text, size_t size);

/* Reads a file that holds one integer. */
bool file_read_number(int dir, const char *path, long *number);

/* NULL with errno set on failure. */
DIR *file_open_folder(int dir, const char *path);

/* NULL after the last; errno is then 0, unless the listing failed. */
const char *file_next_name(DIR *folder);

/* Closes `*fd` if it is open, and sets it to -1. It leaves errno as it is. */
void file_close(int *fd);

/* Whether both are open, and on one file. */
bool file_is_same(int a, int b);

/* Whether a file is now shorter than `*size`, as after a copytruncate. If so, sets that. */
bool file_has_shrunk(int fd, uint64_t *size);

/* Locks a file until it is closed. False if another has it; true where locks do not work. */
bool file_lock(int fd);

/* Whether another has that lock. */
bool file_is_locked(int fd);
