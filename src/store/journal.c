#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/tape.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/privilege.h"
#include "util/text.h"

enum { FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

static const char taken[] = "another pmctop is recording to it";

const char *if_exists_name(size_t index)
{
    static const char *const names[] = {"fail", "append", "archive", "overwrite", NULL};
    return names[index];
}

static bool exists(const struct journal *journal, const char *name)
{
    struct stat status;
    return fstatat(journal->volumes.folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Whether FILE is still the file that is open. */
static bool is_in_place(const struct journal *journal)
{
    struct stat named;
    struct stat own;
    return fstatat(journal->volumes.folder, journal->volumes.name, &named, AT_SYMLINK_NOFOLLOW) ==
               0 &&
           fstat(journal->fd, &own) == 0 && named.st_ino == own.st_ino &&
           named.st_dev == own.st_dev;
}

static bool rename_file(const struct journal *journal, const char *from, const char *to,
                        struct error *error)
{
    int folder = journal->volumes.folder;
    /* Not every file system has the flag. */
    return renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && !exists(journal, to) && renameat(folder, from, folder, to) == 0) ||
           error_system(error, "cannot rename %s to %s", from, to);
}

static bool remove_file(const struct journal *journal, const char *name, struct error *error)
{
    return unlinkat(journal->volumes.folder, name, 0) == 0 || errno == ENOENT ||
           error_system(error, "cannot remove %s", name);
}

static bool remove_oldest(struct journal *journal, size_t keep, struct error *error)
{
    struct volumes *volumes = &journal->volumes;
    for (size_t i = 0; i + keep < volumes->length; i++) {
        char name[VOLUME_NAME_SIZE];
        volumes_name(name, volumes->name, volumes->numbers[i]);
        if (!remove_file(journal, name, error))
            return false;
    }
    return true;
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

/* The first frame of a file, which this takes over. NOTHING if it is no recording. */
static enum search first_frame(int fd, struct frame *frame, struct error *error)
{
    struct tape tape = {.fd = fd};
    int64_t offset = 0;
    enum search search = tape_next(&tape, &offset, TAPE_PREAMBLE_MAX, frame, error);
    tape_close(&tape);
    return search;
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
                             : first_frame(fcntl(journal->fd, F_DUPFD_CLOEXEC, 0), &frame, error);
    if (search != SEARCH_FOUND)
        return search == SEARCH_NOTHING && error_fail(error, "it is not a pmctop recording");
    journal->size = (uint64_t)status.st_size;
    return !(status.st_mode & 077) || fchmod(journal->fd, status.st_mode & 0700) == 0 ||
           error_system(error, "cannot make it private");
}

/* What is no recording is named after its last change. */
static void name_archive(const struct journal *journal, char base[VOLUME_NAME_SIZE])
{
    const struct volumes *volumes = &journal->volumes;
    struct frame frame;
    struct error ignored;
    struct stat status = {0};
    char stamp[CLOCK_TEXT_SIZE];
    char first[VOLUME_NAME_SIZE];
    uint32_t oldest = volumes_neighbour(volumes, 0, true);
    fstat(journal->fd, &status);
    bool dated = first_frame(volumes_read(volumes, oldest), &frame, &ignored) == SEARCH_FOUND;
    clock_format_stamp(stamp, dated ? frame.time : status.st_mtime * SECOND);
    for (unsigned attempt = 1;; attempt++) {
        text_format(base, VOLUME_NAME_SIZE, "%s.%s", volumes->name, stamp);
        if (attempt > 1)
            text_append(base, VOLUME_NAME_SIZE, "-%u", attempt);
        volumes_name(first, base, oldest);
        if (!exists(journal, base) && !exists(journal, first))
            return;
    }
}

static bool archive(struct journal *journal, struct error *error)
{
    const struct volumes *volumes = &journal->volumes;
    char base[VOLUME_NAME_SIZE];
    name_archive(journal, base);
    for (size_t i = 0; i < volumes->length; i++) {
        char from[VOLUME_NAME_SIZE];
        char to[VOLUME_NAME_SIZE];
        volumes_name(from, volumes->name, volumes->numbers[i]);
        volumes_name(to, base, volumes->numbers[i]);
        if (!rename_file(journal, from, to, error))
            return false;
    }
    return journal->fd < 0 || rename_file(journal, volumes->name, base, error);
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
    return (S_ISREG(status.st_mode) && file_lock(journal->fd) && is_in_place(journal)) ||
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
    if (journal->unused || journal->options.if_exists == IF_EXISTS_APPEND)
        return true;
    if (!exists(journal, journal->volumes.name))
        file_close(&journal->fd);
    else if (!is_in_place(journal))
        return error_fail(error, "something else has been put in its place");
    bool cleared = journal->options.if_exists == IF_EXISTS_ARCHIVE
                       ? archive(journal, error)
                       : remove_oldest(journal, 0, error) &&
                             remove_file(journal, journal->volumes.name, error);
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
    bool in_place = is_in_place(journal);
    if (!in_place && exists(journal, volumes->name))
        return error_fail(error, "something else has been put in its place");
    volumes_name(name, volumes->name, volumes_current(volumes));
    return (!in_place || rename_file(journal, volumes->name, name, error)) &&
           create(journal, error) &&
           (!journal->options.keep ||
            remove_oldest(journal, (size_t)journal->options.keep - in_place, error));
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
    if (journal->unused && is_in_place(journal))
        unlinkat(journal->volumes.folder, journal->volumes.name, 0);
    bool done = journal->fd < 0 || in_context(journal, flush(journal, error), error);
    file_close(&journal->fd);
    volumes_close(&journal->volumes);
    return done;
}
