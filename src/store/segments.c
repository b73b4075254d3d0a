#include "store/segments.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

void volumes_name(char name[VOLUME_NAME_SIZE], const char *base, uint32_t number)
{
    text_format(name, VOLUME_NAME_SIZE, "%s.%06u", base, number);
}

/* 0 if the file is none of the rotated ones. */
static uint32_t number_of(const struct volumes *volumes, const char *file)
{
    char name[VOLUME_NAME_SIZE];
    const char *dot = strrchr(file, '.');
    uint64_t number;
    if (!dot || !text_to_unsigned(dot + 1, INT32_MAX, &number))
        return 0;
    volumes_name(name, volumes->name, (uint32_t)number);
    return strcmp(name, file) == 0 ? (uint32_t)number : 0;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool add(struct volumes *volumes, uint32_t number)
{
    uint32_t *numbers =
        array_reserve(volumes->numbers, &volumes->capacity, volumes->length + 1, sizeof number);
    if (numbers) {
        volumes->numbers = numbers;
        numbers[volumes->length++] = number;
    }
    return numbers != NULL;
}

bool volumes_scan(struct volumes *volumes, struct error *error)
{
    volumes->length = 0;
    DIR *folder = file_open_folder(volumes->folder, ".");
    /* A file can be used in a folder that may not be listed. */
    if (!folder)
        return errno == EACCES || error_system(error, "cannot list its folder");
    bool room = true;
    for (const char *name; room && (name = file_next_name(folder));) {
        uint32_t number = number_of(volumes, name);
        room = !number || add(volumes, number);
    }
    bool whole =
        room ? errno == 0 || error_system(error, "cannot list its folder") : error_no_memory(error);
    closedir(folder);
    if (volumes->length > 1)
        qsort(volumes->numbers, volumes->length, sizeof *volumes->numbers, ascending);
    return whole;
}

bool volumes_open(struct volumes *volumes, const char *path, struct error *error)
{
    const char *slash = strrchr(path, '/');
    *volumes = (struct volumes){.folder = -1, .name = slash ? slash + 1 : path};
    if (!*volumes->name)
        return error_fail(error, "that is no name of a file");
    char *folder = slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup(".");
    if (!folder)
        return error_no_memory(error);
    volumes->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool opened = volumes->folder >= 0 || error_system(error, "cannot open its folder");
    free(folder);
    return opened && volumes_scan(volumes, error);
}

void volumes_close(struct volumes *volumes)
{
    file_close(&volumes->folder);
    free(volumes->numbers);
}

uint32_t volumes_current(const struct volumes *volumes)
{
    return volumes->length ? volumes->numbers[volumes->length - 1] + 1 : 1;
}

uint32_t volumes_neighbour(const struct volumes *volumes, uint32_t number, bool later)
{
    uint32_t earlier = 0;
    for (size_t i = 0; i <= volumes->length; i++) {
        uint32_t at = i < volumes->length ? volumes->numbers[i] : volumes_current(volumes);
        if (later && at > number)
            return at;
        earlier = at < number ? at : earlier;
    }
    return later ? 0 : earlier;
}

int volumes_read(const struct volumes *volumes, uint32_t number)
{
    enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK };
    char name[VOLUME_NAME_SIZE];
    volumes_name(name, volumes->name, number);
    /* In this order: FILE may be rotated at any moment, and is then no longer the one. */
    bool is_current = number == volumes_current(volumes);
    int current = is_current ? openat(volumes->folder, volumes->name, FLAGS) : -1;
    int cause = errno;
    int rotated = openat(volumes->folder, name, FLAGS);
    if (is_current && rotated < 0) {
        errno = cause;
        return current;
    }
    file_close(&current);
    return rotated;
}

bool volumes_has(const struct volumes *volumes, const char *name)
{
    struct stat status;
    return fstatat(volumes->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Not by file_is_same: that would need a descriptor, and the counters may have taken them all. */
bool volumes_is_current(const struct volumes *volumes, int fd)
{
    struct stat named;
    struct stat own;
    return fstatat(volumes->folder, volumes->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(fd, &own) == 0 && named.st_ino == own.st_ino && named.st_dev == own.st_dev;
}

bool volumes_rename(const struct volumes *volumes, const char *from, const char *to,
                    struct error *error)
{
    int folder = volumes->folder;
    /* Not every file system has the flag. */
    return renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && !volumes_has(volumes, to) &&
            renameat(folder, from, folder, to) == 0) ||
           error_system(error, "cannot rename %s to %s", from, to);
}

bool volumes_remove(const struct volumes *volumes, const char *name, struct error *error)
{
    return unlinkat(volumes->folder, name, 0) == 0 || errno == ENOENT ||
           error_system(error, "cannot remove %s", name);
}

bool volumes_remove_oldest(const struct volumes *volumes, size_t keep, struct error *error)
{
    for (size_t i = 0; i + keep < volumes->length; i++) {
        char name[VOLUME_NAME_SIZE];
        volumes_name(name, volumes->name, volumes->numbers[i]);
        if (!volumes_remove(volumes, name, error))
            return false;
    }
    return true;
}
