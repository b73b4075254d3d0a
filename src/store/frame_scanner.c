#include "store/frame_scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/array.h"
#include "util/file.h"

enum { CHUNK = 64 << 10 };

static int64_t end_of(const struct tape *tape)
{
    return tape->start + (int64_t)tape->length;
}

/* Returns the number of bytes that were added, or -1. */
static ssize_t read_more(struct tape *tape)
{
    char *room = tape->bytes + tape->length;
    size_t size = tape->capacity - tape->length;
    if (!tape->stream)
        return pread(tape->fd, room, size, end_of(tape));
    if (tape->ended || poll(&(struct pollfd){.fd = tape->fd, .events = POLLIN}, 1, 0) <= 0)
        return 0;
    ssize_t length = read(tape->fd, room, size);
    tape->ended = length == 0;
    return length < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : length;
}

/* Brings the bytes from `offset` to hand: `wanted` of them, or as many as there are. */
static bool fetch(struct tape *tape, int64_t offset, size_t wanted, struct error *error)
{
    bool within = offset >= tape->start && offset <= end_of(tape);
    if (within && (size_t)(end_of(tape) - offset) >= wanted)
        return true;
    size_t kept = within ? (size_t)(end_of(tape) - offset) : 0;
    if (kept > 0 && offset > tape->start)
        memmove(tape->bytes, tape->bytes + (offset - tape->start), kept);
    tape->start = offset;
    tape->length = kept;
    char *bytes = array_reserve(tape->bytes, &tape->capacity, MAX(wanted, (size_t)CHUNK), 1);
    if (!bytes)
        return error_no_memory(error);
    tape->bytes = bytes;
    ssize_t length = 0;
    while (tape->length < wanted && (length = read_more(tape)) > 0)
        tape->length += (size_t)length;
    return length >= 0 || error_system(error, "cannot read it");
}

static bool read_frame(struct tape *tape, int64_t offset, struct frame *frame,
                       enum frame_state *state, struct error *error)
{
    size_t wanted = frame_size(frame);
    if (!fetch(tape, offset, wanted, error))
        return false;
    *state = frame_read(frame, tape->bytes + (offset - tape->start),
                        MIN(wanted, (size_t)(end_of(tape) - offset)));
    return true;
}

/*
 * Where to note this frame if it is damaged, or NULL if it overlaps too many that are. A file full
 * of headers that each claim all the rest would otherwise be read once for each of them.
 */
static struct stretch *place_for(struct tape *tape, struct stretch frame)
{
    struct stretch *place = NULL;
    for (struct stretch *old = tape->damaged; old < tape->damaged + TAPE_OVERLAPS_MAX; old++) {
        if (old->start == frame.start)
            return old;
        if (old->end <= frame.start || old->start >= frame.end)
            place = old;
    }
    return place;
}

static enum search examine(struct tape *tape, int64_t offset, struct frame *frame,
                           enum frame_state *state, struct error *error)
{
    /* First the header, which tells how much more there is. */
    *frame = (struct frame){0};
    if (!read_frame(tape, offset, frame, state, error))
        return SEARCH_FAILED;
    if (frame->length > 0) {
        struct stretch whole = {offset, offset + (int64_t)frame_size(frame)};
        struct stretch *place = place_for(tape, whole);
        *state = FRAME_BROKEN;
        if (place && !read_frame(tape, offset, frame, state, error))
            return SEARCH_FAILED;
        if (place && *state != FRAME_INTACT)
            *place = whole;
    }
    if (*state != FRAME_NEWER)
        return *state == FRAME_INTACT ? SEARCH_FOUND : SEARCH_NOTHING;
    error_fail(error,
               "it has format %u, and pmctop %s reads up to format %d. Fix: upgrade pmctop here",
               frame->kind, PACKAGE_VERSION, FORMAT_VERSION);
    return SEARCH_FAILED;
}

/* Where the next magic may begin, among the bytes at hand. */
static int64_t next_candidate(const struct tape *tape, int64_t offset)
{
    const char *found = memchr(tape->bytes + (offset - tape->start), FRAME_MAGIC[0],
                               (size_t)(end_of(tape) - offset));
    return found ? tape->start + (found - tape->bytes) : end_of(tape);
}

enum search tape_next(struct tape *tape, int64_t *offset, int64_t limit, struct frame *frame,
                      struct error *error)
{
    /* A short frame may still be being written. Or it was cut, and others were added after it. */
    int64_t first_short = -1;
    int64_t at = *offset;
    for (; at < limit; at = next_candidate(tape, at + 1)) {
        enum frame_state state;
        enum search search = examine(tape, at, frame, &state, error);
        if (search != SEARCH_NOTHING) {
            *offset = at;
            return search;
        }
        if (state == FRAME_SHORT && first_short < 0)
            first_short = at;
        if (at == end_of(tape) || (state == FRAME_SHORT && tape->stream && !tape->ended))
            break;
    }
    *offset = first_short < 0 || tape->ended ? at : first_short;
    /* A recorder takes back what it could not finish. */
    if (!tape->stream)
        tape->length = 0;
    return SEARCH_NOTHING;
}

enum search tape_first(int fd, struct frame *frame, struct error *error)
{
    struct tape tape = {.fd = fd};
    int64_t offset = 0;
    enum search search = tape_next(&tape, &offset, TAPE_PREAMBLE_MAX, frame, error);
    tape_close(&tape);
    frame->body = NULL;
    return search;
}

enum search tape_previous(struct tape *tape, int64_t *offset, struct frame *frame,
                          struct error *error)
{
    for (int64_t before = *offset; before > 0;) {
        if (before <= tape->start || before > end_of(tape)) {
            int64_t from = MAX(before - CHUNK / 2, 0);
            if (!fetch(tape, from, (size_t)(before - from), error))
                return SEARCH_FAILED;
            before = MIN(before, end_of(tape));
        }
        const char *found = memrchr(tape->bytes, FRAME_MAGIC[0], (size_t)(before - tape->start));
        before = found ? tape->start + (found - tape->bytes) : tape->start;
        enum frame_state state;
        enum search search = found ? examine(tape, before, frame, &state, error) : SEARCH_NOTHING;
        if (search != SEARCH_NOTHING) {
            *offset = before;
            return search;
        }
    }
    return SEARCH_NOTHING;
}

int64_t tape_size(const struct tape *tape)
{
    struct stat status;
    return !tape->stream && fstat(tape->fd, &status) == 0 ? status.st_size : end_of(tape);
}

bool tape_may_grow(const struct tape *tape)
{
    return tape->stream ? !tape->ended : file_is_locked(tape->fd);
}

void tape_close(struct tape *tape)
{
    file_close(&tape->fd);
    free(tape->bytes);
    *tape = (struct tape){.fd = -1};
}
