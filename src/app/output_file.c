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

static int open_file(const char *path, int stop_fd)
{
    enum { RETRY_MS = 20 };
    for (;;) {
        struct stat status;
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
        if (fd >= 0 || errno != ENXIO || stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
            return fd;
        if (poll(&(struct pollfd){.fd = stop_fd, .events = POLLIN}, 1, RETRY_MS) > 0) {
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

bool output_file_open(struct output_file *file, const char *path, int stop_fd, struct error *error)
{
    *file = (struct output_file){.fd = -1, .name = path ? path : "standard output"};
    if (path && !check_replaceable(path, error))
        return false;
    file->fd = path ? open_file(path, stop_fd) : STDOUT_FILENO;
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return error_system(error, "cannot write to %s", file->name);
    file->regular = S_ISREG(status.st_mode);
    return true;
}

bool output_file_begin(const struct output_file *file, struct error *error)
{
    return file->fd <= STDERR_FILENO || !file->regular || ftruncate(file->fd, 0) == 0 ||
           error_system(error, "cannot write to %s", file->name);
}

bool output_file_close(struct output_file *file, struct error *error)
{
    return file->fd <= STDERR_FILENO || close(file->fd) == 0 ||
           error_system(error, "cannot write to %s", file->name);
}

bool output_file_was_truncated(struct output_file *file)
{
    return file->regular && file_has_shrunk(file->fd, &file->size) &&
           lseek(file->fd, 0, SEEK_END) >= 0;
}

/* After a signal, the reader must take more of the record each second, or is given up. */
static bool await_reader(const struct output_file *file, int stop_fd)
{
    enum { GRACE_MS = 1000 };
    struct pollfd waits[] = {{.fd = file->fd, .events = POLLOUT},
                             {.fd = stop_fd, .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 && errno == EINTR)
        continue;
    return waits[0].revents || poll(waits, 1, GRACE_MS) != 0;
}

/* Reports a failed write, and removes the part of the record that was written. */
static bool fail(const struct output_file *file, size_t written, struct error *error)
{
    error_system(error, "cannot write to %s", file->name);
    off_t end = file->regular ? lseek(file->fd, 0, SEEK_CUR) : -1;
    if (written > 0 && end >= (off_t)written && ftruncate(file->fd, end - (off_t)written) != 0)
        error_context(error, "the last record is cut short");
    return false;
}

bool output_file_write(struct output_file *file, const struct buffer *record, int stop_fd,
                       struct error *error)
{
    for (size_t done = 0; done < record->length && !file->closed;) {
        size_t length = record->length - done;
        if (!file->regular) {
            /* A pipe that poll reports as writable takes this much without blocking. */
            length = MIN(length, (size_t)PIPE_BUF);
            file->closed = !await_reader(file, stop_fd);
        }
        ssize_t written = file->closed ? 0 : write(file->fd, record->data + done, length);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EPIPE)
            file->closed = true;
        else if (errno != EINTR && errno != EAGAIN)
            return fail(file, done, error);
    }
    file->size += record->length;
    return true;
}
