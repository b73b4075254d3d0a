/* Where the main thread gets its snapshots: the sampler, a recording, or another machine. */
#pragma once

#include "app/source/ssh.h"
#include "sampler/sampler.h"
#include "store/reader.h"

/* All zeros is a closed one. Close it after a failure too. */
struct feed {
    struct run_header header; /* of the newest snapshot */
    struct sampler *sampler;

    struct reader *reader;
    const char *name;
    struct remote remote;
    int stream;    /* the reader's descriptor, or -1 for a file */
    bool rereads;  /* set before opening: a stream is first copied to a file */
    bool follows;  /* it waits for a file that grows */
    uint64_t left; /* snapshots; 0 for all */
    bool ready;    /* the last take found a snapshot, so the next need not wait */
    int64_t heard; /* when the last frame came, on the monotonic clock */
    uint64_t frames;
    struct {
        struct damage damage;
        bool of_snapshots;
        bool of_silence;
    } told; /* by feed_tell_of_gaps */

    bool done;
};

bool feed_open_sampler(struct feed *feed, const struct sampler_options *options,
                       struct error *error);

/* These wait until the reader has its origin. "-" is standard input, which is then the terminal. */
bool feed_open_recording(struct feed *feed, const char *path, struct error *error);
bool feed_open_host(struct feed *feed, const char *host, const char *command, struct error *error);
void feed_close(struct feed *feed);

/* When counting starts: now, or what another machine says, since that has its own clock. */
bool feed_find_start(struct feed *feed, int64_t *start, struct error *error);

/* When to call feed_take: once this descriptor, if not -1, is readable, or after this long. */
int feed_fd(const struct feed *feed);
int feed_timeout_ms(const struct feed *feed);

/* `*snapshot` is NULL if none is there. After the last one, and after a failure, the feed is done.
 */
bool feed_take(struct feed *feed, struct snapshot **snapshot, struct error *error);

/* Asks for the interval under way to be the last. Tells if another machine has sent none. */
void feed_finish(struct feed *feed);

/* For how long a stream has been without a heartbeat, once that is too long; else 0. */
int64_t feed_silence(const struct feed *feed);

/* After each take, prints what is new of damage and silence. A silence can last too long. */
bool feed_tell_of_gaps(struct feed *feed, const struct snapshot *snapshot, struct error *error);
