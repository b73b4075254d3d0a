#include "store/file_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/archive.h"
#include "store/frame_scanner.h"
#include "util/capabilities.h"
#include "util/file.h"

enum { FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

static const char locked_by_other[] = "another pmctop is recording to it";
static const char was_replaced[] = "something else has been put in its place";

const char *if_exists_name(size_t index)
{
    static const char *const names[] = {"fail", "append", "archive", "overwrite", NULL};
    return names[index];
}

/* The old file stays locked until the new one is, so that a reader waits for the new one. */
static bool create(struct file_writer *writer, struct error *error)
{
    int fd = openat(writer->segments.folder, writer->segments.name, FLAGS | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return error_system(error, "cannot create it");
    bool locked = file_lock(fd);
    file_close(&writer->fd);
    writer->fd = fd;
    writer->size = 0;
    return locked || error_fail(error, locked_by_other);
}

/* A recorder that was stopped in its first frame leaves only the start of that frame. */
static bool begins_as_recording(int fd)
{
    char start[FRAME_HEADER_SIZE];
    struct frame frame;
    ssize_t length = pread(fd, start, sizeof start, 0);
    return length >= 0 && frame_read(&frame, start, (size_t)length) == FRAME_SHORT;
}

static bool prepare_append(struct file_writer *writer, struct error *error)
{
    struct stat status;
    struct frame frame;
    if (fstat(writer->fd, &status) != 0)
        return error_system(error, "cannot examine it");
    if (status.st_uid != geteuid())
        return error_fail(error, "it belongs to another user, who could read what is added");
    if (status.st_nlink != 1)
        return error_fail(error, "it has other names, as hard links, which would change too");
    enum read_status found =
        begins_as_recording(writer->fd)
            ? READ_DONE
            : frame_scanner_first(fcntl(writer->fd, F_DUPFD_CLOEXEC, 0), &frame, error);
    if (found != READ_DONE)
        return found == READ_END && error_fail(error, "it is not a pmctop recording");
    writer->size = (uint64_t)status.st_size;
    return !(status.st_mode & 077) || fchmod(writer->fd, status.st_mode & 0700) == 0 ||
           error_system(error, "cannot make it private");
}

/* Leaves the descriptor at -1 if there is no such file. */
static bool lock_existing(struct file_writer *writer, struct error *error)
{
    const struct segments *segments = &writer->segments;
    struct stat status;
    if (fstatat(segments->folder, segments->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || error_system(error, "cannot examine it");
    if (S_ISLNK(status.st_mode))
        return error_fail(error, "it is a symbolic link, which a recorder does not follow");
    if (!S_ISREG(status.st_mode))
        return error_fail(error, "it is not a regular file; 'record -' writes to standard output");
    writer->fd = openat(segments->folder, segments->name, FLAGS);
    if (writer->fd < 0 || fstat(writer->fd, &status) != 0)
        return error_system(error, "cannot open it");
    return (S_ISREG(status.st_mode) && file_lock(writer->fd) &&
            segments_is_current(segments, writer->fd)) ||
           error_fail(error, locked_by_other);
}

/* This is checked early, because a counted command is already running when FILE is replaced. */
static bool may_replace(const struct file_writer *writer)
{
    struct stat folder;
    struct stat file;
    if (faccessat(writer->segments.folder, ".", W_OK, AT_EACCESS) != 0 ||
        fstat(writer->segments.folder, &folder) != 0)
        return false;
    bool allowed = !(folder.st_mode & S_ISVTX) || fstat(writer->fd, &file) != 0 ||
                   file.st_uid == geteuid() || folder.st_uid == geteuid() ||
                   capability_is_effective(CAP_FOWNER);
    errno = EPERM;
    return allowed;
}

static bool open_and_lock(struct file_writer *writer, struct error *error)
{
    if (!segments_open(&writer->segments, writer->path, error) || !lock_existing(writer, error))
        return false;
    enum if_exists choice = writer->options.if_exists;
    if (writer->fd < 0 && (writer->segments.length == 0 || choice == IF_EXISTS_APPEND))
        return writer->unused = create(writer, error);
    if (choice == IF_EXISTS_APPEND)
        return prepare_append(writer, error);
    if (choice == IF_EXISTS_FAIL)
        return error_fail(error, "%s. Fix: --if-exists append, archive or overwrite",
                          writer->fd < 0 ? "its rotated files exist" : "it exists");
    return may_replace(writer) || error_system(error, "cannot replace it");
}

static bool replace(struct file_writer *writer, struct error *error)
{
    const struct segments *segments = &writer->segments;
    if (writer->unused || writer->options.if_exists == IF_EXISTS_APPEND)
        return true;
    if (!segments_has(segments, segments->name))
        file_close(&writer->fd);
    else if (!segments_is_current(segments, writer->fd))
        return error_fail(error, was_replaced);
    bool cleared = writer->options.if_exists == IF_EXISTS_ARCHIVE
                       ? archive_recording(segments, writer->fd, error)
                       : segments_remove_oldest(segments, 0, error) &&
                             segments_remove(segments, segments->name, error);
    return cleared && create(writer, error);
}

static bool in_context(const struct file_writer *writer, bool done, struct error *error)
{
    return done || error_context(error, "cannot record to %s", writer->path);
}

bool file_writer_open(struct file_writer *writer, const char *path,
                      const struct file_writer_options *options, struct error *error)
{
    *writer = (struct file_writer){path, *options, .fd = -1};
    return in_context(writer, open_and_lock(writer, error), error);
}

bool file_writer_begin(struct file_writer *writer, struct error *error)
{
    return in_context(writer, replace(writer, error), error);
}

bool file_writer_fits(const struct file_writer *writer, size_t bytes)
{
    return !writer->options.max_size || writer->size + bytes <= writer->options.max_size;
}

bool file_writer_is_deleted(const struct file_writer *writer)
{
    struct stat status;
    return fstat(writer->fd, &status) == 0 && status.st_nlink == 0;
}

static bool flush(const struct file_writer *writer, struct error *error)
{
    return fdatasync(writer->fd) == 0 || errno == EINVAL || error_system(error, "the write failed");
}

/* If FILE was moved or deleted meanwhile, there is nothing to rename. */
static bool rotate(struct file_writer *writer, struct error *error)
{
    struct segments *segments = &writer->segments;
    char name[SEGMENT_NAME_SIZE];
    if (!flush(writer, error) || !segments_scan(segments, error))
        return false;
    bool in_place = segments_is_current(segments, writer->fd);
    if (!in_place && segments_has(segments, segments->name))
        return error_fail(error, was_replaced);
    segments_name(name, segments->name, segments_current(segments));
    return (!in_place || segments_rename(segments, segments->name, name, error)) &&
           create(writer, error) &&
           (!writer->options.keep ||
            segments_remove_oldest(segments, (size_t)writer->options.keep - in_place, error));
}

bool file_writer_rotate(struct file_writer *writer, struct error *error)
{
    return in_context(writer, rotate(writer, error), error);
}

bool file_writer_write(struct file_writer *writer, const struct buffer *frames, struct error *error)
{
    for (size_t done = 0; done < frames->length;) {
        ssize_t written = write(writer->fd, frames->data + done, frames->length - done);
        if (written < 0 && errno != EINTR) {
            error_system(error, "cannot record to %s", writer->path);
            if (done > 0 && ftruncate(writer->fd, (off_t)writer->size) != 0)
                error_context(error, "the last interval is cut short");
            return false;
        }
        done += (size_t)MAX(written, 0);
    }
    writer->size += frames->length;
    writer->unused = false;
    return true;
}

bool file_writer_close(struct file_writer *writer, struct error *error)
{
    if (writer->unused && segments_is_current(&writer->segments, writer->fd))
        unlinkat(writer->segments.folder, writer->segments.name, 0);
    bool done = writer->fd < 0 || in_context(writer, flush(writer, error), error);
    file_close(&writer->fd);
    segments_close(&writer->segments);
    return done;
}
