#include "store/archive.h"

#include <sys/stat.h>

#include "store/frame_scanner.h"
#include "util/clock.h"
#include "util/text.h"

/* What is no recording is named after its last change. */
static void choose_name(const struct volumes *volumes, int fd, char base[VOLUME_NAME_SIZE])
{
    struct frame frame;
    struct error ignored;
    struct stat status = {0};
    char stamp[CLOCK_TEXT_SIZE];
    char first[VOLUME_NAME_SIZE];
    uint32_t oldest = volumes_neighbour(volumes, 0, true);
    fstat(fd, &status);
    bool dated = tape_first(volumes_read(volumes, oldest), &frame, &ignored) == SEARCH_FOUND;
    clock_format_stamp(stamp, dated ? frame.time : status.st_mtime * SECOND);
    for (unsigned attempt = 1;; attempt++) {
        text_format(base, VOLUME_NAME_SIZE, "%s.%s", volumes->name, stamp);
        if (attempt > 1)
            text_append(base, VOLUME_NAME_SIZE, "-%u", attempt);
        volumes_name(first, base, oldest);
        if (!volumes_has(volumes, base) && !volumes_has(volumes, first))
            return;
    }
}

bool archive_recording(const struct volumes *volumes, int fd, struct error *error)
{
    char base[VOLUME_NAME_SIZE];
    choose_name(volumes, fd, base);
    for (size_t i = 0; i < volumes->length; i++) {
        char from[VOLUME_NAME_SIZE];
        char to[VOLUME_NAME_SIZE];
        volumes_name(from, volumes->name, volumes->numbers[i]);
        volumes_name(to, base, volumes->numbers[i]);
        if (!volumes_rename(volumes, from, to, error))
            return false;
    }
    return fd < 0 || volumes_rename(volumes, volumes->name, base, error);
}
