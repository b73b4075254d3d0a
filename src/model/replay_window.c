#include "model/replay_window.h"

#include <stdlib.h>

/*
 * The limits on each side of the shown snapshot: in memory, and in the file, which bounds the time
 * that a jump takes.
 */
enum { SIDE_BYTES_MAX = HISTORY_BYTES_MAX / 2, SIDE_FRAME_BYTES_MAX = 1 << 20 };

static bool has_no_error(const struct replay_window *window)
{
    return window->error.kind == ERROR_NONE;
}

static size_t bytes_after(const struct ring *ring, uint64_t number)
{
    size_t bytes = 0;
    for (size_t age = 0; age < ring_age(ring, number); age++)
        bytes += ring_entry_at(ring, age)->bytes;
    return bytes;
}

static bool read_one(struct replay_window *window)
{
    struct ring *ring = &window->model->ring;
    struct snapshot *snapshot;
    if (!has_no_error(window) || window->next_run.segment)
        return false;
    window->reading = reader_next(window->reader, &snapshot, &window->error);
    if (window->reading != READ_DONE)
        return false;
    window->extent.end = MAX(window->extent.end, snapshot->time);
    if (ring->length == 0) {
        *window->header = *reader_header(window->reader);
    } else if (snapshot->run_id != window->header->id) {
        window->next_run = reader_position(window->reader);
        snapshot_release(snapshot);
        return false;
    }
    ring_push(ring, snapshot);
    ring_entry_at(ring, 0)->position = reader_position(window->reader);
    return true;
}

/* Drops the snapshots that are too far before this one, but always leaves one to step back to. */
static void drop_before(struct replay_window *window, uint64_t number)
{
    struct ring *ring = &window->model->ring;
    size_t ahead = bytes_after(ring, number);
    while (ring_oldest(ring) + 1 < number &&
           (ring->bytes - ahead > SIDE_BYTES_MAX ||
            ring_offset(ring, ring->length - 1) - ring_offset(ring, ring_age(ring, number)) >
                window->reach)) {
        ring_drop_oldest(ring);
        window->earlier = true;
        window->low = (ring_oldest(ring) + number) / 2;
    }
}

/* Centres the window on a snapshot of the ring, or the nearest, and returns its number. */
static uint64_t centre_on(struct replay_window *window, uint64_t number)
{
    const struct ring *ring = &window->model->ring;
    if (ring->length == 0)
        return 0;
    number = MAX(MIN(number, ring->newest), ring_oldest(ring));
    size_t behind = ring->bytes - bytes_after(ring, number);
    while ((number == ring->newest || (ring_offset(ring, ring_age(ring, number)) < window->reach &&
                                       ring->bytes - behind < SIDE_BYTES_MAX)) &&
           read_one(window))
        continue;
    drop_before(window, number);
    return number;
}

static bool is_before(const struct file_position *a, const struct file_position *b)
{
    return a->segment < b->segment || (a->segment == b->segment && a->offset < b->offset);
}

/* Fills the ring anew, from as far before the wanted snapshot as the window reaches. */
static uint64_t load(struct replay_window *window, struct file_position wanted)
{
    struct ring *ring = &window->model->ring;
    struct file_position first = wanted;
    struct file_position before;
    size_t bytes = 0;
    window->earlier = false;
    if (!has_no_error(window) || !reader_seek(window->reader, &wanted, &window->error))
        return centre_on(window, ring->newest);
    for (size_t size;
         reader_previous(window->reader, &before, &size, &window->error) == READ_DONE;) {
        window->earlier = before.run != wanted.run || bytes > SIDE_FRAME_BYTES_MAX ||
                          llabs(wanted.time - first.time) >= window->reach;
        if (window->earlier)
            break;
        first = before;
        bytes += size;
    }
    ring_free(ring);
    ring->max_span = INT64_MAX;
    /* Packed, so many snapshots would fit the window that a jump would take long to read them. */
    ring->max_bytes = ring->max_unpacked = SIZE_MAX;
    window->next_run.segment = 0;
    /* Otherwise the reader is at the very start of the recording, so that damage there is found. */
    if (has_no_error(window) && window->earlier)
        reader_seek(window->reader, &first, &window->error);
    while (read_one(window) && is_before(&ring_entry_at(ring, 0)->position, &wanted))
        drop_before(window, ring->newest);
    window->low = (ring_oldest(ring) + ring->newest) / 2;
    return centre_on(window, ring->newest);
}

static uint64_t load_previous(struct replay_window *window)
{
    struct file_position before;
    size_t size;
    enum read_status reading = reader_previous(window->reader, &before, &size, &window->error);
    return reading == READ_DONE ? load(window, before) : 0;
}

static uint64_t load_time(struct replay_window *window, int64_t time)
{
    const struct ring *ring = &window->model->ring;
    struct snapshot *snapshot = NULL;
    if (has_no_error(window) && reader_extent(window->reader, &window->extent, &window->error) &&
        reader_seek_time(window->reader, time, &window->error))
        window->reading = reader_next(window->reader, &snapshot, &window->error);
    if (snapshot) {
        struct file_position wanted = reader_position(window->reader);
        snapshot_release(snapshot);
        return load(window, wanted);
    }
    uint64_t last = has_no_error(window) ? load_previous(window) : 0;
    return last || ring->length == 0 ? last : ring->newest;
}

uint64_t replay_window_go(struct replay_window *window, uint64_t number)
{
    const struct ring *ring = &window->model->ring;
    if (ring->length == 0)
        return load_time(window, 0);
    if (number > ring->newest && !read_one(window) && window->next_run.segment)
        return load(window, window->next_run);
    if (!window->earlier || number >= MAX(window->low, ring_oldest(ring)))
        return centre_on(window, number);
    bool beyond = number < ring_oldest(ring);
    struct file_position wanted =
        ring_entry_at(ring, beyond ? ring->length - 1 : ring_age(ring, number))->position;
    uint64_t loaded =
        beyond && reader_seek(window->reader, &wanted, &window->error) ? load_previous(window) : 0;
    return loaded ? loaded : load(window, wanted);
}

uint64_t replay_window_go_to_time(struct replay_window *window, int64_t time)
{
    const struct ring *ring = &window->model->ring;
    if (ring->length > 0 && time >= ring_at(ring, ring->length - 1)->time &&
        time <= ring_at(ring, 0)->time)
        return replay_window_go(window, ring_find_time(ring, time));
    return load_time(window, time);
}
