#include "store/segments.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

void segments_name(char name[SEGMENT_NAME_SIZE], const char *base, uint32_t number)
{
    text_format(name, SEGMENT_NAME_SIZE, "%s.%06u", base, number);
}

/* Returns 0 if the file is not a rotated segment of this recording. */
static uint32_t number_of(const struct segments *segments, const char *file)
{
    char name[SEGMENT_NAME_SIZE];
    const char *dot = strrchr(file, '.');
    uint64_t number;
    if (!dot || !text_to_unsigned(dot + 1, INT32_MAX, &number))
        return 0;
    segments_name(name, segments->name, (uint32_t)number);
    return strcmp(name, file) == 0 ? (uint32_t)number : 0;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool segments_scan(struct segments *segments, struct error *error)
{
    segments->length = 0;
    DIR *folder = file_open_folder(segments->folder, ".");
    /* FILE can still be used in a folder that the user may not list. */
    if (!folder)
        return errno == EACCES || error_system(error, "cannot list its folder");
    for (const char *name; (name = file_next_name(folder));) {
        uint32_t number = number_of(segments, name);
        if (!number)
            continue;
        segments->numbers = array_reserve(segments->numbers, &segments->capacity,
                                          segments->length + 1, sizeof number);
        segments->numbers[segments->length++] = number;
    }
    bool complete = errno == 0 || error_system(error, "cannot list its folder");
    closedir(folder);
    if (segments->length > 1)
        qsort(segments->numbers, segments->length, sizeof *segments->numbers, ascending);
    return complete;
}

bool segments_open(struct segments *segments, const char *path, struct error *error)
{
    const char *slash = strrchr(path, '/');
    *segments = (struct segments){.folder = -1, .name = slash ? slash + 1 : path};
    if (!*segments->name)
        return error_fail(error, "that is not the name of a file");
    char *folder = slash ? xnonnull(strndup(path, (size_t)(slash + 1 - path))) : xstrdup(".");
    segments->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool opened = segments->folder >= 0 || error_system(error, "cannot open its folder");
    free(folder);
    return opened && segments_scan(segments, error);
}

void segments_close(struct segments *segments)
{
    file_close(&segments->folder);
    free(segments->numbers);
}

uint32_t segments_current(const struct segments *segments)
{
    return segments->length ? segments->numbers[segments->length - 1] + 1 : 1;
}

uint32_t segments_neighbour(const struct segments *segments, uint32_t number, bool later)
{
    /* `low` becomes the number of rotated segments below `number`, or for a later one, up to it. */
    size_t low = 0;
    for (size_t high = segments->length; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (segments->numbers[middle] < (uint64_t)number + later)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t current = segments_current(segments);
    if (later)
        return low < segments->length ? segments->numbers[low] : current > number ? current : 0;
    return current < number ? current : low > 0 ? segments->numbers[low - 1] : 0;
}

int segments_open_file(const struct segments *segments, uint32_t number)
{
    enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK };
    char name[SEGMENT_NAME_SIZE];
    segments_name(name, segments->name, number);
    /* FILE is opened first. If the rotated name exists afterwards, FILE may be a newer segment. */
    bool is_current = number == segments_current(segments);
    int current = is_current ? openat(segments->folder, segments->name, FLAGS) : -1;
    int cause = errno;
    int rotated = openat(segments->folder, name, FLAGS);
    if (is_current && rotated < 0) {
        errno = cause;
        return current;
    }
    file_close(&current);
    return rotated;
}

bool segments_has(const struct segments *segments, const char *name)
{
    struct stat status;
    return fstatat(segments->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* file_is_same would need another descriptor, and the counters may have used them all up. */
bool segments_is_current(const struct segments *segments, int fd)
{
    struct stat named;
    struct stat own;
    return fstatat(segments->folder, segments->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(fd, &own) == 0 && named.st_ino == own.st_ino && named.st_dev == own.st_dev;
}

bool segments_rename(const struct segments *segments, const char *from, const char *to,
                     struct error *error)
{
    int folder = segments->folder;
    /* Not every file system supports RENAME_NOREPLACE. */
    return renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && !segments_has(segments, to) &&
            renameat(folder, from, folder, to) == 0) ||
           error_system(error, "cannot rename %s to %s", from, to);
}

bool segments_remove(const struct segments *segments, const char *name, struct error *error)
{
    return unlinkat(segments->folder, name, 0) == 0 || errno == ENOENT ||
           error_system(error, "cannot remove %s", name);
}

bool segments_remove_oldest(const struct segments *segments, size_t keep, struct error *error)
{
    for (size_t i = 0; i + keep < segments->length; i++) {
        char name[SEGMENT_NAME_SIZE];
        segments_name(name, segments->name, segments->numbers[i]);
        if (!segments_remove(segments, name, error))
            return false;
    }
    return true;
}
