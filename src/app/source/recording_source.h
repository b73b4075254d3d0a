/* The source of snapshots that reads a recording, from a file or a pipe. */
#pragma once

#include "app/cli/options.h"
#include "app/source/snapshot_source.h"

/*
 * Opens a recording at the time of --from, or returns NULL. The path "-" is standard input, and
 * the terminal then replaces standard input. If `seekable`, a pipe is first copied to a file.
 */
struct snapshot_source *recording_source_open(const char *path, const struct options *options,
                                              bool seekable, struct error *error);

/* The rest of this file is for ssh_source.c, which builds on this source. */

struct recording_source {
    struct snapshot_source base;
    bool follows;       /* wait at the end of a file that is still being recorded */
    uint64_t remaining; /* snapshots until -n is reached; 0 without a limit */
    uint64_t frames;
    int64_t last_frame_time; /* on the monotonic clock */
    struct damage reported;
};

void recording_source_init(struct recording_source *recording,
                           const struct snapshot_source_ops *ops, const char *name,
                           const struct options *options);

/* Tries to read the run header, and waits briefly for more input if the header is incomplete. */
enum read_status recording_source_read_header(struct recording_source *recording,
                                              struct error *error);

enum read_status recording_source_read(struct recording_source *recording,
                                       struct snapshot **snapshot, struct error *error);
int64_t recording_source_silence(const struct snapshot_source *source);
bool recording_source_report_gaps(struct snapshot_source *source, const struct snapshot *snapshot,
                                  struct error *error);
