#include "store/frame_scanner.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/file.h"

enum { CHUNK = 64 << 10 };

/*
 * A frame that overlaps this many damaged frames counts as damaged too, and is not read. Otherwise
 * a file full of headers that each claim the rest of the file would be read once for each header.
 */
enum { OVERLAPS_MAX = 8 };

struct byte_range {
    int64_t start;
    int64_t end;
};

struct frame_scanner {
    int fd;
    bool stream;
    bool stream_ended;

    int64_t start; /* the offset of the first buffered byte */
    char *bytes;
    size_t length;
    size_t capacity;

    struct byte_range damaged[OVERLAPS_MAX]; /* frames with a valid header and a damaged body */
};

struct frame_scanner *frame_scanner_new(int fd, bool stream)
{
    struct frame_scanner *scanner = xmalloc(sizeof *scanner);
    *scanner = (struct frame_scanner){.fd = fd, .stream = stream};
    return scanner;
}

void frame_scanner_free(struct frame_scanner *scanner)
{
    if (!scanner)
        return;
    file_close(&scanner->fd);
    free(scanner->bytes);
    free(scanner);
}

int frame_scanner_fd(const struct frame_scanner *scanner)
{
    return scanner->fd;
}

static int64_t buffer_end(const struct frame_scanner *scanner)
{
    return scanner->start + (int64_t)scanner->length;
}

/* Returns the number of bytes that were added to the buffer, or -1. */
static ssize_t read_more(struct frame_scanner *scanner)
{
    char *to = scanner->bytes + scanner->length;
    size_t size = scanner->capacity - scanner->length;
    if (!scanner->stream)
        return pread(scanner->fd, to, size, buffer_end(scanner));
    if (scanner->stream_ended || poll(&(struct pollfd){scanner->fd, POLLIN, 0}, 1, 0) <= 0)
        return 0;
    ssize_t length = read(scanner->fd, to, size);
    scanner->stream_ended = length == 0;
    return length < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : length;
}

/* Buffers `wanted` bytes from `offset` on, or as many as there are. */
static bool fill(struct frame_scanner *scanner, int64_t offset, size_t wanted, struct error *error)
{
    bool within = offset >= scanner->start && offset <= buffer_end(scanner);
    size_t kept = within ? (size_t)(buffer_end(scanner) - offset) : 0;
    if (within && kept >= wanted)
        return true;
    if (kept > 0 && offset > scanner->start)
        memmove(scanner->bytes, scanner->bytes + (offset - scanner->start), kept);
    scanner->start = offset;
    scanner->length = kept;
    scanner->bytes =
        array_reserve(scanner->bytes, &scanner->capacity, MAX(wanted, (size_t)CHUNK), 1);
    ssize_t length = 0;
    while (scanner->length < wanted && (length = read_more(scanner)) > 0)
        scanner->length += (size_t)length;
    return length >= 0 || error_system(error, "cannot read it");
}

/* Reads as many bytes as `*frame` is known to have so far, and checks them. */
static bool read_frame(struct frame_scanner *scanner, int64_t offset, struct frame *frame,
                       enum frame_state *state, struct error *error)
{
    size_t wanted = frame_size(frame);
    if (!fill(scanner, offset, wanted, error))
        return false;
    *state = frame_read(frame, scanner->bytes + (offset - scanner->start),
                        MIN(wanted, (size_t)(buffer_end(scanner) - offset)));
    frame->offset = offset;
    return true;
}

/* The entry of `damaged` in which to note this frame, or NULL if the frame overlaps all of them. */
static struct byte_range *damage_entry_for(struct frame_scanner *scanner, struct byte_range frame)
{
    struct byte_range *entry = NULL;
    for (struct byte_range *old = scanner->damaged; old < scanner->damaged + OVERLAPS_MAX; old++) {
        if (old->start == frame.start)
            return old;
        if (old->end <= frame.start || old->start >= frame.end)
            entry = old;
    }
    return entry;
}

/* Returns READ_END if no intact frame begins at `offset`. `*state` then says why. */
static enum read_status try_frame_at(struct frame_scanner *scanner, int64_t offset,
                                     struct frame *frame, enum frame_state *state,
                                     struct error *error)
{
    /* The first read gets only the header, which gives the length of the body. */
    *frame = (struct frame){0};
    if (!read_frame(scanner, offset, frame, state, error))
        return READ_FAILED;
    if (frame->length > 0) {
        struct byte_range whole = {offset, offset + (int64_t)frame_size(frame)};
        struct byte_range *entry = damage_entry_for(scanner, whole);
        *state = FRAME_BROKEN;
        if (entry && !read_frame(scanner, offset, frame, state, error))
            return READ_FAILED;
        if (entry && *state != FRAME_INTACT)
            *entry = whole;
    }
    if (*state != FRAME_NEWER)
        return *state == FRAME_INTACT ? READ_DONE : READ_END;
    error_fail(error,
               "it has format %u, and pmctop %s reads up to format %d. Fix: upgrade pmctop here",
               frame->kind, PACKAGE_VERSION, FORMAT_VERSION);
    return READ_FAILED;
}

/* The offset of the next buffered byte that could begin a frame, or else the buffer's end. */
static int64_t next_candidate(const struct frame_scanner *scanner, int64_t offset)
{
    const char *found = memchr(scanner->bytes + (offset - scanner->start), FRAME_MAGIC[0],
                               (size_t)(buffer_end(scanner) - offset));
    return found ? scanner->start + (found - scanner->bytes) : buffer_end(scanner);
}

enum read_status frame_scanner_next(struct frame_scanner *scanner, int64_t *offset, int64_t limit,
                                    struct frame *frame, struct error *error)
{
    /* A short frame may still be being written, or may have been cut and followed by others. */
    int64_t first_short = -1;
    int64_t at = *offset;
    for (; at < limit; at = next_candidate(scanner, at + 1)) {
        enum frame_state state;
        enum read_status status = try_frame_at(scanner, at, frame, &state, error);
        if (status != READ_END) {
            *offset = at;
            return status;
        }
        if (state == FRAME_SHORT && first_short < 0)
            first_short = at;
        if (at == buffer_end(scanner) ||
            (state == FRAME_SHORT && scanner->stream && !scanner->stream_ended))
            break;
    }
    *offset = first_short < 0 || scanner->stream_ended ? at : first_short;
    /* A recorder truncates a frame that it could not finish, so the buffer may become stale. */
    if (!scanner->stream)
        scanner->length = 0;
    return READ_END;
}

enum read_status frame_scanner_previous(struct frame_scanner *scanner, int64_t before,
                                        struct frame *frame, struct error *error)
{
    enum read_status status = READ_END;
    while (status == READ_END && before > 0) {
        if (before <= scanner->start || before > buffer_end(scanner)) {
            int64_t from = MAX(before - CHUNK / 2, 0);
            if (!fill(scanner, from, (size_t)(before - from), error))
                return READ_FAILED;
            before = MIN(before, buffer_end(scanner));
        }
        const char *found =
            memrchr(scanner->bytes, FRAME_MAGIC[0], (size_t)(before - scanner->start));
        before = found ? scanner->start + (found - scanner->bytes) : scanner->start;
        enum frame_state state;
        if (found)
            status = try_frame_at(scanner, before, frame, &state, error);
    }
    return status;
}

int64_t frame_scanner_size(const struct frame_scanner *scanner)
{
    struct stat file;
    return !scanner->stream && fstat(scanner->fd, &file) == 0 ? file.st_size : buffer_end(scanner);
}

bool frame_scanner_may_grow(const struct frame_scanner *scanner)
{
    return scanner->stream ? !scanner->stream_ended : file_is_locked(scanner->fd);
}

enum read_status frame_scanner_first(int fd, struct frame *frame, struct error *error)
{
    struct frame_scanner *scanner = frame_scanner_new(fd, false);
    enum read_status status =
        frame_scanner_next(scanner, &(int64_t){0}, FRAME_PREAMBLE_MAX, frame, error);
    frame_scanner_free(scanner);
    frame->body = NULL;
    return status;
}
