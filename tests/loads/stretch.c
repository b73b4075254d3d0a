/*
 * Makes a long recording from a short one, by repeating its snapshots a second apart, or
 * MILLISECONDS. It begins OFFSET seconds after midnight.
 *
 *     stretch SHORT SNAPSHOTS [OFFSET [MILLISECONDS]] >LONG
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/recording_summary.h"
#include "store/encoder.h"
#include "util/array.h"

static bool repeat(const struct run_header *recorded, const struct list *snapshots, size_t length,
                   int64_t offset, int64_t interval)
{
    static struct run_header header;
    header = *recorded;
    header.interval = interval;
    struct encoder *encoder = encoder_new(&header);
    struct buffer frames = {0};
    int64_t start = ((struct snapshot *)snapshots->items[0])->time / DAY * DAY + offset;
    bool written = encoder != NULL;
    if (written)
        encoder_start(encoder, start, &frames);
    for (size_t i = 0; written && i < length; i++) {
        struct snapshot *snapshot = snapshots->items[i % snapshots->length];
        snapshot->time = start + (int64_t)(i + 1) * interval;
        snapshot->duration = interval;
        encoder_add(encoder, snapshot, &frames);
        written = fwrite(frames.data, frames.length, 1, stdout) == 1;
        buffer_truncate(&frames, 0);
    }
    buffer_free(&frames);
    encoder_free(encoder);
    return written && fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    struct error error = {.message =
                              "usage: stretch SHORT SNAPSHOTS [OFFSET [MILLISECONDS]] >LONG"};
    struct reader *reader = argc >= 3 && argc <= 5 ? reader_open(argv[1], &error) : NULL;
    struct list snapshots = {0};
    bool done = reader && reader_begin(reader, &error) == READ_DONE;
    for (struct snapshot *snapshot; done && (snapshot = summary_read(reader, &error));)
        list_add(&snapshots, snapshot);
    done = done && snapshots.length > 0 &&
           repeat(reader_header(reader), &snapshots, strtoul(argv[2], NULL, 10),
                  argc > 3 ? strtol(argv[3], NULL, 10) * SECOND : 0,
                  argc > 4 ? strtol(argv[4], NULL, 10) * MILLISECOND : SECOND);
    if (!done)
        fprintf(stderr, "stretch: it failed. %s\n", error.message);
    for (size_t i = 0; i < snapshots.length; i++)
        snapshot_release(snapshots.items[i]);
    list_free(&snapshots);
    reader_close(reader);
    return !done;
}
