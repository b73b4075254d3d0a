#include "store/segment_reader.h"

#include <errno.h>

/*
 * After this much junk, a search lets its caller look at the keys and signals; or at the start,
 * give up on what is no recording.
 */
enum { STRIDE = TAPE_PREAMBLE_MAX };

static void move(struct reel *reel, int64_t offset)
{
    reel->offset = reel->covered = offset;
}

static bool has_segments(const struct reel *reel)
{
    return reel->segments.folder >= 0;
}

/* Puts the nearest segment that exists on the tape: `number`, or one further in that direction. */
static enum search mount(struct reel *reel, uint32_t number, bool later, struct error *error)
{
    for (; number; number = segments_neighbour(&reel->segments, number, later)) {
        if (number == reel->segment)
            return SEARCH_FOUND;
        int fd = segments_read(&reel->segments, number);
        if (fd < 0 && errno == ENOENT)
            continue;
        if (fd < 0) {
            error_system(error, "cannot open it");
            return SEARCH_FAILED;
        }
        tape_close(&reel->tape);
        reel->tape.fd = fd;
        reel->segment = number;
        return SEARCH_FOUND;
    }
    return SEARCH_NOTHING;
}

static enum search mount_neighbour(struct reel *reel, bool later, struct error *error)
{
    if (!has_segments(reel))
        return SEARCH_NOTHING;
    /* Only past the last rotated file that is known can the folder have news. */
    bool known = reel->segment > 0 && reel->segment + 1 < segments_current(&reel->segments);
    if (later && !known && !segments_scan(&reel->segments, error))
        return SEARCH_FAILED;
    enum search search =
        mount(reel, segments_neighbour(&reel->segments, reel->segment, later), later, error);
    if (search == SEARCH_FOUND)
        move(reel, later ? 0 : tape_size(&reel->tape));
    return search;
}

bool reel_open(struct reel *reel, const char *path, struct error *error)
{
    *reel = (struct reel){.tape.fd = -1};
    if (!segments_open(&reel->segments, path, error))
        return false;
    enum search search = mount_neighbour(reel, true, error);
    return search == SEARCH_FOUND ||
           (search == SEARCH_NOTHING && error_system(error, "cannot open it"));
}

void reel_open_descriptor(struct reel *reel, int fd, bool stream)
{
    *reel = (struct reel){.segments.folder = -1, .tape = {fd, .stream = stream}, .segment = 1};
}

void reel_close(struct reel *reel)
{
    tape_close(&reel->tape);
    segments_close(&reel->segments);
}

static void pass_junk(struct reel *reel, int64_t until)
{
    reel->junk += (uint64_t)MAX(until - reel->covered, 0);
    reel->covered = MAX(until, reel->covered);
}

static enum search next_in_segment(struct reel *reel, struct frame *frame, struct error *error)
{
    int64_t limit = reel->offset + STRIDE;
    enum search search = tape_next(&reel->tape, &reel->offset, limit, frame, error);
    pass_junk(reel, reel->offset);
    if (search == SEARCH_FOUND)
        move(reel, reel->offset + (int64_t)frame_size(frame));
    reel->waiting = reel->searching = search == SEARCH_NOTHING && reel->offset >= limit;
    return search;
}

/* A recorder lets go of a segment after its last frame, and once the next segment exists. */
enum search reel_next(struct reel *reel, struct frame *frame, struct error *error)
{
    for (;;) {
        enum search search = next_in_segment(reel, frame, error);
        if (search != SEARCH_NOTHING || reel->waiting)
            return search;
        reel->waiting = tape_may_grow(&reel->tape);
        if (reel->waiting)
            return SEARCH_NOTHING;
        search = next_in_segment(reel, frame, error);
        if (search != SEARCH_NOTHING || reel->waiting)
            return search;
        pass_junk(reel, tape_size(&reel->tape));
        search = mount_neighbour(reel, true, error);
        if (search != SEARCH_FOUND)
            return search;
    }
}

enum search reel_previous(struct reel *reel, struct frame *frame, struct error *error)
{
    for (;;) {
        enum search search = tape_previous(&reel->tape, &reel->offset, frame, error);
        move(reel, search == SEARCH_NOTHING ? 0 : reel->offset);
        if (search != SEARCH_NOTHING ||
            (search = mount_neighbour(reel, false, error)) != SEARCH_FOUND)
            return search;
    }
}

bool reel_go(struct reel *reel, uint32_t segment, int64_t offset, struct error *error)
{
    if (has_segments(reel) && segment != reel->segment &&
        (!segments_scan(&reel->segments, error) ||
         mount(reel, segment, true, error) == SEARCH_FAILED))
        return false;
    move(reel, reel->segment == segment ? offset : 0);
    return true;
}

bool reel_go_to_end(struct reel *reel, struct error *error)
{
    if (has_segments(reel) &&
        (!segments_scan(&reel->segments, error) ||
         (segments_current(&reel->segments) > reel->segment &&
          mount(reel, segments_current(&reel->segments), false, error) == SEARCH_FAILED)))
        return false;
    move(reel, tape_size(&reel->tape));
    return true;
}

/* A place in a recording: the first frame of a time, or else the first after a run. */
struct goal {
    int64_t time;
    const uint64_t *run;
};

/* FOUND if the first frame in a stretch of the segment is before the goal. */
static enum search is_before(struct reel *reel, int64_t offset, int64_t limit, struct goal goal,
                             struct error *error)
{
    struct frame frame;
    enum search search = tape_next(&reel->tape, &offset, limit, &frame, error);
    return search == SEARCH_FOUND && (goal.run ? frame.run != *goal.run : frame.time >= goal.time)
               ? SEARCH_NOTHING
               : search;
}

/* Moves from `low`, which is before the goal, to a little before it. */
static bool bisect(struct reel *reel, int64_t low, struct goal goal, struct error *error)
{
    enum { NEAR = 64 << 10 };
    enum search half = SEARCH_NOTHING;
    for (int64_t high = tape_size(&reel->tape); half != SEARCH_FAILED && high - low > NEAR;) {
        int64_t middle = low + (high - low) / 2;
        half = is_before(reel, middle, high, goal, error);
        *(half == SEARCH_FOUND ? &low : &high) = middle;
    }
    move(reel, low);
    return half != SEARCH_FAILED;
}

bool reel_go_near(struct reel *reel, int64_t time, struct error *error)
{
    struct goal goal = {time, NULL};
    enum search search;
    if (!reel_go_to_end(reel, error))
        return false;
    while ((search = is_before(reel, 0, STRIDE, goal, error)) == SEARCH_NOTHING &&
           (search = mount_neighbour(reel, false, error)) == SEARCH_FOUND)
        continue;
    move(reel, 0);
    return search == SEARCH_FOUND ? bisect(reel, 0, goal, error) : search != SEARCH_FAILED;
}

bool reel_leap_over_run(struct reel *reel, uint64_t run, struct error *error)
{
    return bisect(reel, reel->offset, (struct goal){.run = &run}, error);
}
