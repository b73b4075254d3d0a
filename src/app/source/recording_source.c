#include "app/source/recording_source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/message.h"
#include "store/frame.h"
#include "store/time_range.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

enum { FILE_POLL_MS = 100, STREAM_POLL_MS = 1000 };

/* A recorder sends a heartbeat on a stream every second. */
#define SILENCE_MIN (3 * SECOND)

void recording_source_init(struct recording_source *recording,
                           const struct snapshot_source_ops *ops, const char *name,
                           const struct options *options)
{
    *recording = (struct recording_source){{ops, name, .fd = -1},
                                           .follows = !options->view.totals && !options->to.kind,
                                           .remaining = options->iterations};
}

enum read_status recording_source_read_header(struct recording_source *recording,
                                              struct error *error)
{
    struct snapshot_source *source = &recording->base;
    enum read_status progress = source->reader ? reader_begin(source->reader, error) : READ_FAILED;
    if (progress == READ_WAITING)
        poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, FILE_POLL_MS);
    recording->last_frame_time = clock_read(CLOCK_MONOTONIC);
    return progress;
}

enum read_status recording_source_read(struct recording_source *recording,
                                       struct snapshot **snapshot, struct error *error)
{
    struct snapshot_source *source = &recording->base;
    struct reader *reader = source->reader;
    enum read_status progress = reader_next(reader, snapshot, error);
    if (recording->frames != reader_frames(reader))
        recording->last_frame_time = clock_read(CLOCK_MONOTONIC);
    recording->frames = reader_frames(reader);
    if (progress == READ_DONE) {
        if (source->header.id != reader_header(reader)->id)
            source->header = *reader_header(reader);
        source->done = recording->remaining && --recording->remaining == 0;
        source->timeout_ms = 0; /* the reader may already hold the next snapshot */
    } else {
        source->done =
            progress != READ_WAITING || (!recording->follows && reader_is_at_end(reader));
        source->timeout_ms = source->fd < 0 ? FILE_POLL_MS : STREAM_POLL_MS;
    }
    return progress;
}

int64_t recording_source_silence(const struct snapshot_source *source)
{
    const struct recording_source *recording = (const struct recording_source *)source;
    int64_t silence = clock_read(CLOCK_MONOTONIC) - recording->last_frame_time;
    return source->disconnected || (source->fd >= 0 && silence >= SILENCE_MIN) ? silence : 0;
}

bool recording_source_report_gaps(struct snapshot_source *source, const struct snapshot *snapshot,
                                  struct error *error)
{
    (void)error;
    struct damage *reported = &((struct recording_source *)source)->reported;
    if (!snapshot && !source->done)
        return true;
    struct damage damage = reader_damage(source->reader);
    unsigned long long bytes = damage.bytes - reported->bytes;
    unsigned long long intervals = damage.snapshots - reported->snapshots;
    *reported = damage;
    if (!bytes && !intervals)
        return true;
    if (!snapshot) {
        message("%s is cut short or damaged at its end: %llu bytes cannot be read", source->name,
                bytes);
        return true;
    }
    char time[CLOCK_TEXT_SIZE];
    char missing[64] = "no interval of this run is missing there";
    clock_format_date(time, snapshot->time);
    if (intervals)
        text_format(missing, sizeof missing, "%llu interval%s missing", intervals,
                    intervals == 1 ? " is" : "s are");
    message("%s has a gap before %s: %llu bytes are damaged, and %s", source->name, time, bytes,
            missing);
    return true;
}

static bool take(struct snapshot_source *source, struct snapshot **snapshot, struct error *error)
{
    return recording_source_read((struct recording_source *)source, snapshot, error) != READ_FAILED;
}

static void close_source(struct snapshot_source *source)
{
    reader_close(source->reader);
    free(source);
}

/* Moves standard input to a new descriptor, because curses reads keys from descriptor 0. */
static int take_standard_input(void)
{
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        dup2(terminal, STDIN_FILENO);
    file_close(&terminal);
    return fd;
}

/* Reads and closes `fd`. Returns the descriptor of a temporary file with the data, or -1. */
static int copy_to_file(int fd)
{
    char block[1 << 16];
    FILE *file = tmpfile();
    ssize_t length = -1;
    for (size_t junk = 0; file && (length = read(fd, block, sizeof block)) > 0;) {
        /* Input without frames may be endless, so the copy stops. The reader reports the error. */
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

static struct reader *open_reader(struct snapshot_source *source, const char *path, bool seekable,
                                  struct error *error)
{
    struct stat status;
    bool is_stdin = strcmp(path, "-") == 0;
    if (!is_stdin && (stat(path, &status) != 0 || S_ISREG(status.st_mode)))
        return reader_open(path, error);
    int fd = -1;
    if (is_stdin && isatty(STDIN_FILENO))
        error_usage(error, "'-' reads a recording from standard input, which is a terminal");
    else if (!is_stdin && S_ISDIR(status.st_mode))
        error_fail(error, "%s is a folder, and no recording", path);
    else if ((fd = is_stdin ? take_standard_input() : open(path, O_RDONLY | O_CLOEXEC)) < 0)
        error_system(error, "cannot open %s", source->name);
    else if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        source->fd = -1; /* a file is always readable, so polling it tells nothing */
    else if (!seekable)
        source->fd = fd;
    else if ((fd = copy_to_file(fd)) < 0)
        error_system(error, "cannot copy %s to a file in /tmp", source->name);
    return fd < 0 ? NULL : reader_open_descriptor(fd, source->fd >= 0, source->name);
}

/* If runs disagree on the meaning of an event's name, the run that holds --from decides. */
static bool go_to_start(struct snapshot_source *source, const struct options *options,
                        struct error *error)
{
    struct snapshot *first = NULL;
    if (!time_range_apply(source->reader, &options->from, &options->to, error))
        return error_context(error, "%s", source->name);
    bool ok = !options->from.kind || reader_is_stream(source->reader) ||
              (reader_next(source->reader, &first, error) != READ_FAILED &&
               reader_seek_time(source->reader, 0, error));
    snapshot_release(first);
    return ok && reader_find_events(source->reader, error);
}

struct snapshot_source *recording_source_open(const char *path, const struct options *options,
                                              bool seekable, struct error *error)
{
    static const struct snapshot_source_ops ops = {take, close_source,
                                                   .silence = recording_source_silence,
                                                   .report_gaps = recording_source_report_gaps};
    struct recording_source *recording = xmalloc(sizeof *recording);
    struct snapshot_source *source = &recording->base;
    enum read_status progress;
    recording_source_init(recording, &ops, strcmp(path, "-") == 0 ? "standard input" : path,
                          options);
    source->reader = open_reader(source, path, seekable, error);
    while ((progress = recording_source_read_header(recording, error)) == READ_WAITING)
        continue;
    if (progress == READ_DONE && go_to_start(source, options, error))
        return source;
    close_source(source);
    return NULL;
}
