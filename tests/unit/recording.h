/* Builds recordings in memory from made-up snapshots, and opens readers on them. */
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/encoder.h"
#include "store/reader.h"
#include "unit.h"

#define EPOCH (INT64_C(1798171200) * SECOND) /* 2026-12-25 04:00:00 UTC */

struct recording {
    struct encoder *encoder;
    struct buffer bytes;
    int64_t time;
};

/* Begins a new run, a minute after the end of any earlier run. */
static inline void recording_begin(struct recording *recording, const struct run *run,
                                   bool launched)
{
    static struct run_header header;
    header = (struct run_header){.run = *run, .interval = SECOND, .launched = launched};
    encoder_free(recording->encoder);
    recording->encoder = encoder_new(&header);
    recording->time = recording->time ? recording->time + MINUTE : EPOCH;
    encoder_start(recording->encoder, recording->time, &recording->bytes);
}

/* Takes over the snapshot. */
static inline void recording_add(struct recording *recording, struct snapshot *snapshot)
{
    snapshot->time = recording->time += snapshot->duration;
    snapshot_seal(snapshot);
    encoder_add(recording->encoder, snapshot, &recording->bytes);
    snapshot_release(snapshot);
}

static inline void recording_free(struct recording *recording)
{
    encoder_free(recording->encoder);
    buffer_free(&recording->bytes);
}

static inline struct reader *reader_of_bytes(const char *bytes, size_t length, bool stream)
{
    int fd = memfd_create("recording", MFD_CLOEXEC);
    assert_int_equal(pwrite(fd, bytes, length, 0), length);
    return reader_open_descriptor(fd, stream, "it");
}

static inline struct reader *recording_read(const struct recording *recording)
{
    struct error error;
    struct reader *reader = reader_of_bytes(recording->bytes.data, recording->bytes.length, false);
    assert_int_equal(reader_begin(reader, &error), READ_DONE);
    return reader;
}
