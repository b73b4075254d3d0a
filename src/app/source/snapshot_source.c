#include "app/source/snapshot_source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/message.h"
#include "store/frame.h"
#include "util/file.h"

enum { GROWTH_POLL_MS = 100, STREAM_POLL_MS = 1000 };

/* A recorder beats each second. */
#define SILENCE_LEAST (3 * SECOND)

/* A script must not wait for ever on a machine that has gone. */
#define SILENCE_MAX MINUTE

bool feed_open_sampler(struct feed *feed, const struct sampler_options *options,
                       struct error *error)
{
    feed->sampler = sampler_start(options, error);
    if (feed->sampler)
        feed->header.run = *sampler_run(feed->sampler);
    return feed->sampler != NULL;
}

static bool await_header(struct feed *feed, struct error *error)
{
    enum progress reading = READ_FAILED;
    while (feed->reader && (reading = reader_begin(feed->reader, error)) == READ_WAITING) {
        poll(&(struct pollfd){.fd = feed->stream, .events = POLLIN}, 1, GROWTH_POLL_MS);
        remote_listen(&feed->remote);
    }
    feed->heard = clock_read(CLOCK_MONOTONIC);
    feed->ready = true;
    /* If ssh has merely ended, it knows better why. */
    return reading == READ_DONE || (reading == READ_END && feed->remote.pid &&
                                    remote_explain_end(&feed->remote, false, error));
}

/* Curses reads its keys from descriptor 0. */
static int take_standard_input(void)
{
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        dup2(terminal, STDIN_FILENO);
    file_close(&terminal);
    return fd;
}

/* Takes over the descriptor. Returns that of a file without a name, or -1. */
static int copy_to_file(int fd)
{
    char block[1 << 16];
    FILE *file = tmpfile();
    ssize_t length = -1;
    for (size_t junk = 0; file && (length = read(fd, block, sizeof block)) > 0;) {
        /* What has no frame may have no end either. The reader will say what it is. */
        junk = memmem(block, (size_t)length, FRAME_MAGIC, FRAME_MAGIC_SIZE) ? 0
                                                                            : junk + (size_t)length;
        if (fwrite(block, 1, (size_t)length, file) != (size_t)length)
            length = -1;
        if (length < 0 || junk > FRAME_BODY_MAX)
            break;
    }
    bool whole = length >= 0 && fflush(file) == 0;
    int copy = whole ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    int cause = errno;
    if (file)
        fclose(file);
    close(fd);
    errno = cause;
    return copy;
}

bool feed_open_recording(struct feed *feed, const char *path, struct error *error)
{
    struct stat status = {.st_mode = S_IFREG};
    bool input = strcmp(path, "-") == 0;
    feed->name = input ? "standard input" : path;
    feed->stream = -1;
    if (input && isatty(STDIN_FILENO))
        return error_usage(error, "'-' reads a recording from standard input, which is a terminal");
    if (!input && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) {
        feed->reader = reader_open(path, error);
        return await_header(feed, error);
    }
    if (S_ISDIR(status.st_mode))
        return error_fail(error, "%s is a folder, and no recording", path);
    int fd = input ? take_standard_input() : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, "cannot open %s", feed->name);
    bool file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (!file && feed->rereads && (fd = copy_to_file(fd)) < 0)
        return error_system(error, "cannot copy %s to a file in /tmp", feed->name);
    feed->stream = file || feed->rereads ? -1 : fd;
    feed->reader = reader_open_descriptor(fd, feed->stream >= 0, feed->name, error);
    return await_header(feed, error);
}

bool feed_open_host(struct feed *feed, const char *host, const char *command, struct error *error)
{
    feed->name = host;
    feed->stream = remote_start(&feed->remote, host, command, error);
    if (feed->stream < 0)
        return false;
    feed->reader = reader_open_descriptor(feed->stream, true, host, error);
    return await_header(feed, error);
}

void feed_close(struct feed *feed)
{
    sampler_free(feed->sampler);
    reader_close(feed->reader);
    remote_stop(&feed->remote);
}

bool feed_find_start(struct feed *feed, int64_t *start, struct error *error)
{
    struct period extent = {.start = clock_read(CLOCK_REALTIME)};
    bool found = !feed->remote.pid || reader_extent(feed->reader, &extent, error);
    *start = extent.start;
    return found;
}

int feed_fd(const struct feed *feed)
{
    if (feed->done)
        return -1;
    return feed->sampler ? sampler_fd(feed->sampler) : feed->stream;
}

int feed_timeout_ms(const struct feed *feed)
{
    if (feed->sampler)
        return -1;
    if (feed->ready || feed->done)
        return 0;
    return feed->stream < 0 ? GROWTH_POLL_MS : STREAM_POLL_MS;
}

static bool take_recorded(struct feed *feed, struct snapshot **snapshot, struct error *error)
{
    enum progress reading = reader_next(feed->reader, snapshot, error);
    remote_listen(&feed->remote);
    if (feed->frames != reader_frames(feed->reader))
        feed->heard = clock_read(CLOCK_MONOTONIC);
    feed->frames = reader_frames(feed->reader);
    feed->ready = reading == READ_DONE;
    if (feed->ready && feed->header.id != reader_header(feed->reader)->id)
        feed->header = *reader_header(feed->reader);
    if (feed->ready)
        feed->done = feed->left && --feed->left == 0;
    else
        feed->done = reading != READ_WAITING || (!feed->follows && reader_is_at_end(feed->reader));
    if (reading == READ_END && feed->remote.pid)
        return remote_explain_end(&feed->remote, true, error);
    return reading != READ_FAILED;
}

bool feed_take(struct feed *feed, struct snapshot **snapshot, struct error *error)
{
    *snapshot = NULL;
    if (feed->done)
        return true;
    if (feed->reader)
        return take_recorded(feed, snapshot, error);
    *snapshot = sampler_take(feed->sampler);
    feed->done = !*snapshot && sampler_is_done(feed->sampler, error);
    return !feed->done || error->kind == ERROR_NONE;
}

void feed_finish(struct feed *feed)
{
    if (feed->sampler)
        sampler_finish(feed->sampler);
    else
        feed->done = true;
    if (feed->remote.pid && !feed->told.of_snapshots)
        message("%s had not finished its first interval", feed->name);
}

int64_t feed_silence(const struct feed *feed)
{
    int64_t silence = clock_read(CLOCK_MONOTONIC) - feed->heard;
    return feed->reader && feed->stream >= 0 && silence >= SILENCE_LEAST ? silence : 0;
}

bool feed_tell_of_gaps(struct feed *feed, const struct snapshot *snapshot, struct error *error)
{
    if (!feed->reader)
        return true;
    struct damage damage = reader_damage(feed->reader);
    /* Before a recording from another machine comes whatever its login prints. */
    if (feed->remote.pid && !feed->told.of_snapshots)
        feed->told.damage = damage;
    if (snapshot || feed->done) {
        message_damage(feed->name,
                       (struct damage){damage.bytes - feed->told.damage.bytes,
                                       damage.snapshots - feed->told.damage.snapshots},
                       snapshot);
        feed->told.damage = damage;
        feed->told.of_snapshots = true;
    }
    int64_t silence = feed->remote.pid && !feed->done ? feed_silence(feed) : 0;
    if (feed->told.of_silence != (silence > 0) && !feed->done)
        message(silence ? "%s has fallen silent" : "%s is back", feed->name);
    feed->told.of_silence = silence > 0;
    return silence < SILENCE_MAX ||
           error_fail(error, "%s has been silent for a minute", feed->name);
}
