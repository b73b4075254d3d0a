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

static const char taken[] = "another pmctop is recording to it";
static const char displaced[] = "something else has been put in its place";

const char *if_exists_name(size_t index)
{
    static const char *const names[] = {"fail", "append", "archive", "overwrite", NULL};
    return names[index];
}

/* The old file stays locked until the new one is, which tells a reader to wait for that. */
static bool create(struct journal *journal, struct error *error)
{
    int fd = openat(journal->volumes.folder, journal->volumes.name, FLAGS | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return error_system(error, "cannot create it");
    bool locked = file_lock(fd);
    file_close(&journal->fd);
    journal->fd = fd;
    journal->size = 0;
    return locked || error_fail(error, taken);
}

/* A recorder that was stopped in its first frame leaves only the start of one. */
static bool begins_as_recording(int fd)
{
    char start[FRAME_HEADER_SIZE];
    struct frame frame;
    ssize_t length = pread(fd, start, sizeof start, 0);
    return length >= 0 && frame_read(&frame, start, (size_t)length) == FRAME_SHORT;
}

static bool go_on_with(struct journal *journal, struct error *error)
{
    struct stat status;
    struct frame frame;
    if (fstat(journal->fd, &status) != 0)
        return error_system(error, "cannot examine it");
    if (status.st_uid != geteuid())
        return error_fail(error, "it belongs to another user, who could read what is added");
    if (status.st_nlink != 1)
        return error_fail(error, "it has other names, as hard links, which would change too");
    enum search search = begins_as_recording(journal->fd)
                             ? SEARCH_FOUND
                             : tape_first(fcntl(journal->fd, F_DUPFD_CLOEXEC, 0), &frame, error);
    if (search != SEARCH_FOUND)
        return search == SEARCH_NOTHING && error_fail(error, "it is not a pmctop recording");
    journal->size = (uint64_t)status.st_size;
    return !(status.st_mode & 077) || fchmod(journal->fd, status.st_mode & 0700) == 0 ||
           error_system(error, "cannot make it private");
}

/* Leaves the descriptor at -1 if there is no such file. */
static bool claim_existing(struct journal *journal, struct error *error)
{
    const struct volumes *volumes = &journal->volumes;
    struct stat status;
    if (fstatat(volumes->folder, volumes->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || error_system(error, "cannot examine it");
    if (S_ISLNK(status.st_mode))
        return error_fail(error, "it is a symbolic link, which a recorder does not follow");
    if (!S_ISREG(status.st_mode))
        return error_fail(error, "it is no regular file; 'record -' writes to standard output");
    journal->fd = openat(volumes->folder, volumes->name, FLAGS);
    if (journal->fd < 0 || fstat(journal->fd, &status) != 0)
        return error_system(error, "cannot open it");
    return (S_ISREG(status.st_mode) && file_lock(journal->fd) &&
            volumes_is_current(volumes, journal->fd)) ||
           error_fail(error, taken);
}

/* Found out beforehand, since a command is under way by the time that it is done. */
static bool may_replace(const struct journal *journal)
{
    struct stat folder;
    struct stat file;
    if (faccessat(journal->volumes.folder, ".", W_OK, AT_EACCESS) != 0 ||
        fstat(journal->volumes.folder, &folder) != 0)
        return false;
    bool allowed = !(folder.st_mode & S_ISVTX) || fstat(journal->fd, &file) != 0 ||
                   file.st_uid == geteuid() || folder.st_uid == geteuid() ||
                   privilege_has(CAP_FOWNER);
    errno = EPERM;
    return allowed;
}

static bool claim(struct journal *journal, struct error *error)
{
    if (!volumes_open(&journal->volumes, journal->path, error) || !claim_existing(journal, error))
        return false;
    enum if_exists choice = journal->options.if_exists;
    if (journal->fd < 0 && (journal->volumes.length == 0 || choice == IF_EXISTS_APPEND))
        return journal->unused = create(journal, error);
    if (choice == IF_EXISTS_APPEND)
        return go_on_with(journal, error);
    if (choice == IF_EXISTS_FAIL)
        return error_fail(error, "%s. Fix: --if-exists append, archive or overwrite",
                          journal->fd < 0 ? "its rotated files exist" : "it exists");
    return may_replace(journal) || error_system(error, "cannot replace it");
}

static bool replace(struct journal *journal, struct error *error)
{
    const struct volumes *volumes = &journal->volumes;
    if (journal->unused || journal->options.if_exists == IF_EXISTS_APPEND)
        return true;
    if (!volumes_has(volumes, volumes->name))
        file_close(&journal->fd);
    else if (!volumes_is_current(volumes, journal->fd))
        return error_fail(error, displaced);
    bool cleared = journal->options.if_exists == IF_EXISTS_ARCHIVE
                       ? archive_recording(volumes, journal->fd, error)
                       : volumes_remove_oldest(volumes, 0, error) &&
                             volumes_remove(volumes, volumes->name, error);
    return cleared && create(journal, error);
}

static bool in_context(const struct journal *journal, bool done, struct error *error)
{
    return done || error_context(error, "cannot record to %s", journal->path);
}

bool journal_open(struct journal *journal, const char *path, const struct journal_options *options,
                  struct error *error)
{
    *journal = (struct journal){path, *options, .fd = -1};
    return in_context(journal, claim(journal, error), error);
}

bool journal_begin(struct journal *journal, struct error *error)
{
    return in_context(journal, replace(journal, error), error);
}

bool journal_has_room(const struct journal *journal, size_t bytes)
{
    return !journal->options.max_size || journal->size + bytes <= journal->options.max_size;
}

bool journal_is_deleted(const struct journal *journal)
{
    struct stat status;
    return fstat(journal->fd, &status) == 0 && status.st_nlink == 0;
}

static bool flush(const struct journal *journal, struct error *error)
{
    return fdatasync(journal->fd) == 0 || errno == EINVAL ||
           error_system(error, "the write failed");
}

/* If FILE was moved or deleted meanwhile, there is nothing to rename. */
static bool rotate(struct journal *journal, struct error *error)
{
    struct volumes *volumes = &journal->volumes;
    char name[VOLUME_NAME_SIZE];
    if (!flush(journal, error) || !volumes_scan(volumes, error))
        return false;
    bool in_place = volumes_is_current(volumes, journal->fd);
    if (!in_place && volumes_has(volumes, volumes->name))
        return error_fail(error, displaced);
    volumes_name(name, volumes->name, volumes_current(volumes));
    return (!in_place || volumes_rename(volumes, volumes->name, name, error)) &&
           create(journal, error) &&
           (!journal->options.keep ||
            volumes_remove_oldest(volumes, (size_t)journal->options.keep - in_place, error));
}

bool journal_rotate(struct journal *journal, struct error *error)
{
    return in_context(journal, rotate(journal, error), error);
}

bool journal_write(struct journal *journal, const struct buffer *frames, struct error *error)
{
    if (frames->failed)
        return error_no_memory(error);
    for (size_t done = 0; done < frames->length;) {
        ssize_t written = write(journal->fd, frames->data + done, frames->length - done);
        if (written < 0 && errno != EINTR) {
            error_system(error, "cannot record to %s", journal->path);
            if (done > 0 && ftruncate(journal->fd, (off_t)journal->size) != 0)
                error_context(error, "the last interval is cut short");
            return false;
        }
        done += (size_t)MAX(written, 0);
    }
    journal->size += frames->length;
    journal->unused = false;
    return true;
}

bool journal_close(struct journal *journal, struct error *error)
{
    if (journal->unused && volumes_is_current(&journal->volumes, journal->fd))
        unlinkat(journal->volumes.folder, journal->volumes.name, 0);
    bool done = journal->fd < 0 || in_context(journal, flush(journal, error), error);
    file_close(&journal->fd);
    volumes_close(&journal->volumes);
    return done;
}
