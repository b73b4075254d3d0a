/* The interface through which the main thread gets snapshots: live, from a file or over ssh. */
#pragma once

#include "sampler/sampler.h"
#include "store/reader.h"

struct snapshot_source;

/* The functions below describe these operations. Only `take` and `close` are required. */
struct snapshot_source_ops {
    bool (*take)(struct snapshot_source *source, struct snapshot **snapshot, struct error *error);
    void (*close)(struct snapshot_source *source);
    void (*finish)(struct snapshot_source *source);
    void (*configure)(struct snapshot_source *source, const struct sampling_config *config);
    bool (*start_time)(struct snapshot_source *source, int64_t *start, struct error *error);
    int64_t (*silence)(const struct snapshot_source *source);
    bool (*report_gaps)(struct snapshot_source *source, const struct snapshot *snapshot,
                        struct error *error);
};

/* The first member of each kind of source. */
struct snapshot_source {
    const struct snapshot_source_ops *ops;
    const char *name;         /* for messages */
    struct run_header header; /* of the newest snapshot */
    struct reader *reader;    /* NULL unless the snapshots come from a recording */

    /* Take the next snapshot when `fd` is readable or the timeout has passed. -1 means none. */
    int fd;
    int timeout_ms;

    bool done;                 /* no more snapshots will come */
    bool disconnected;         /* a remote source has failed, but its snapshots so far are valid */
    char failure[NOTICE_SIZE]; /* why, while it is trying to connect again and so is not done */
};

/* Sets `*snapshot` to NULL if none is ready. The source is done after its end or a failure. */
bool snapshot_source_take(struct snapshot_source *source, struct snapshot **snapshot,
                          struct error *error);

/* Frees the source, which may be NULL. */
void snapshot_source_close(struct snapshot_source *source);

/* Asks the source to end. A live source still delivers the interval that is under way. */
void snapshot_source_finish(struct snapshot_source *source);

/* Changes the interval and the events, if the source is able to. */
void snapshot_source_configure(struct snapshot_source *source,
                               const struct sampling_config *config);

/* Gives the time at which counting starts, on the clock of the machine that counts. */
bool snapshot_source_start_time(struct snapshot_source *source, int64_t *start,
                                struct error *error);

/* Returns how long a stream has sent nothing, if that is too long to be normal; otherwise 0. */
int64_t snapshot_source_silence(const struct snapshot_source *source);

/*
 * Prints any new damage or silence. Call this with the result of each take, even if the result is
 * NULL. Fails if a remote machine stays silent for too long.
 */
bool snapshot_source_report_gaps(struct snapshot_source *source, const struct snapshot *snapshot,
                                 struct error *error);
