/* Writes a run's snapshots as a recording: to files, or to standard output. */
#pragma once

#include "app/output_file.h"
#include "store/encoder.h"
#include "store/file_writer.h"

/* All zeros means no recording, for which these functions do nothing. */
struct recorder {
    struct encoder *encoder;
    struct buffer frames;
    bool to_file;
    struct file_writer writer;
    bool segment_has_snapshot;
    struct output_file output;
    int stop_fd;             /* see output_file_write */
    int64_t last_write_time; /* on the monotonic clock */
};

/* "-" is standard output. No file is replaced until recorder_begin. Close after a failure too. */
bool recorder_open(struct recorder *recorder, const char *path,
                   const struct file_writer_options *options, const struct run_header *header,
                   struct error *error);
bool recorder_begin(struct recorder *recorder, int64_t start, struct error *error);
bool recorder_add(struct recorder *recorder, const struct snapshot *snapshot, struct error *error);

/* A pipe needs recorder_send_heartbeat after this timeout. The timeout is -1 for a file. */
int recorder_timeout_ms(const struct recorder *recorder);
bool recorder_send_heartbeat(struct recorder *recorder, struct error *error);

bool recorder_close(struct recorder *recorder, struct error *error);
