#include "store/archive.h"

#include <sys/stat.h>

#include "store/frame_scanner.h"
#include "util/clock.h"
#include "util/text.h"

/* Finds an unused name. A file that is no recording is named after its modification time. */
static void choose_name(const struct segments *segments, int fd, char base[SEGMENT_NAME_SIZE])
{
    struct frame frame;
    struct error ignored;
    struct stat status = {0};
    char stamp[CLOCK_TEXT_SIZE];
    char first[SEGMENT_NAME_SIZE];
    uint32_t oldest = segments_neighbour(segments, 0, true);
    fstat(fd, &status);
    bool dated =
        frame_scanner_first(segments_open_file(segments, oldest), &frame, &ignored) == READ_DONE;
    clock_format_stamp(stamp, dated ? frame.time : status.st_mtime * SECOND);
    for (unsigned attempt = 1;; attempt++) {
        text_format(base, SEGMENT_NAME_SIZE, "%s.%s", segments->name, stamp);
        if (attempt > 1)
            text_append(base, SEGMENT_NAME_SIZE, "-%u", attempt);
        segments_name(first, base, oldest);
        if (!segments_has(segments, base) && !segments_has(segments, first))
            return;
    }
}

bool archive_recording(const struct segments *segments, int fd, struct error *error)
{
    char base[SEGMENT_NAME_SIZE];
    choose_name(segments, fd, base);
    for (size_t i = 0; i < segments->length; i++) {
        char from[SEGMENT_NAME_SIZE];
        char to[SEGMENT_NAME_SIZE];
        segments_name(from, segments->name, segments->numbers[i]);
        segments_name(to, base, segments->numbers[i]);
        if (!segments_rename(segments, from, to, error))
            return false;
    }
    return fd < 0 || segments_rename(segments, segments->name, base, error);
}
