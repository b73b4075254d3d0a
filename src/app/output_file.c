#include "app/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/frame.h"
#include "util/file.h"

static int open_file(const char *path, int stop)
{
    enum { RETRY_MS = 20 };
    for (;;) {
        struct stat status;
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
        if (fd >= 0 || errno != ENXIO || stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
            return fd;
        if (poll(&(struct pollfd){.fd = stop, .events = POLLIN}, 1, RETRY_MS) > 0) {
            errno = EINTR;
            return -1;
        }
    }
}

static bool check_replaceable(const char *path, struct error *error)
{
    struct stat status;
    char start[FRAME_MAGIC_SIZE + 1];
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    ssize_t length = file_read(AT_FDCWD, path, start, sizeof start);
    if (length < 0 && error_is_shortage(errno))
        return error_system(error, "cannot examine %s", path);
    return length != FRAME_MAGIC_SIZE || memcmp(start, FRAME_MAGIC, FRAME_MAGIC_SIZE) != 0 ||
           error_fail(error, "--output: %s is a recording, which text would replace", path);
}

bool output_file_open(struct output_file *sink, const char *path, int stop, struct error *error)
{
    *sink = (struct output_file){.fd = -1, .name = path ? path : "standard output"};
    if (path && !check_replaceable(path, error))
        return false;
    sink->fd = path ? open_file(path, stop) : STDOUT_FILENO;
    struct stat status;
    if (sink->fd < 0 || fstat(sink->fd, &status) != 0)
        return error_system(error, "cannot write to %s", sink->name);
    sink->regular = S_ISREG(status.st_mode);
    return true;
}

bool output_file_begin(const struct output_file *sink, struct error *error)
{
    return sink->fd <= STDERR_FILENO || !sink->regular || ftruncate(sink->fd, 0) == 0 ||
           error_system(error, "cannot write to %s", sink->name);
}

bool output_file_close(struct output_file *sink, struct error *error)
{
    return sink->fd <= STDERR_FILENO || close(sink->fd) == 0 ||
           error_system(error, "cannot write to %s", sink->name);
}

bool output_file_was_cut(struct output_file *sink)
{
    return sink->regular && file_has_shrunk(sink->fd, &sink->size) &&
           lseek(sink->fd, 0, SEEK_END) >= 0;
}

/* After a signal, a reader has a second at a time to take the rest of the record. */
static bool await_reader(const struct output_file *sink, int stop)
{
    enum { GRACE_MS = 1000 };
    struct pollfd waits[] = {{.fd = sink->fd, .events = POLLOUT}, {.fd = stop, .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 && errno == EINTR)
        continue;
    return waits[0].revents || poll(waits, 1, GRACE_MS) != 0;
}

/* Takes back the start of a record for which the disk had no room. */
static bool fail(const struct output_file *sink, size_t written, struct error *error)
{
    error_system(error, "cannot write to %s", sink->name);
    off_t end = sink->regular ? lseek(sink->fd, 0, SEEK_CUR) : -1;
    if (written > 0 && end >= (off_t)written && ftruncate(sink->fd, end - (off_t)written) != 0)
        error_context(error, "the last record is cut short");
    return false;
}

bool output_file_write(struct output_file *sink, const struct buffer *record, int stop,
                       struct error *error)
{
    if (record->failed)
        return error_no_memory(error);
    for (size_t done = 0; done < record->length && !sink->closed;) {
        size_t length = record->length - done;
        if (!sink->regular) {
            /* A pipe that polls writable takes this much without blocking. */
            length = MIN(length, (size_t)PIPE_BUF);
            sink->closed = !await_reader(sink, stop);
        }
        ssize_t written = sink->closed ? 0 : write(sink->fd, record->data + done, length);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EPIPE)
            sink->closed = true;
        else if (errno != EINTR && errno != EAGAIN)
            return fail(sink, done, error);
    }
    sink->size += record->length;
    return true;
}
