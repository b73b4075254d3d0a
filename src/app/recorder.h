/* Writes a run's samples as a recording: to files, or to standard output. */
#pragma once

#include "app/output_file.h"
#include "store/encoder.h"
#include "store/file_writer.h"

/* All zeros is none, for which these functions do nothing. */
struct recorder {
    struct encoder *encoder;
    struct buffer frames;
    bool to_file;
    struct journal journal;
    bool volume_has_sample;
    struct sink sink;
    int stop;        /* see sink_write */
    int64_t written; /* when it last wrote, on the monotonic clock */
};

/* "-" is standard output. No file is replaced yet. Close it after a failure too. */
bool recorder_open(struct recorder *recorder, const char *path,
                   const struct journal_options *options, const struct origin *origin,
                   struct error *error);
bool recorder_begin(struct recorder *recorder, int64_t start, struct error *error);
bool recorder_add(struct recorder *recorder, const struct sample *sample, struct error *error);

/* A stream gets a heartbeat if recorder_beat is called after this long; -1 if it needs none. */
int recorder_timeout_ms(const struct recorder *recorder);
bool recorder_beat(struct recorder *recorder, struct error *error);

bool recorder_close(struct recorder *recorder, struct error *error);
