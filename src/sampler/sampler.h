/* The thread that owns every counter, and publishes one snapshot for each interval. */
#pragma once

#include "sampler/snapshot_builder.h"

/* What may change while the sampler runs. */
struct sampling_config {
    int64_t interval;
    struct sampling_detail detail;
};

struct sampler_options {
    struct snapshot_builder_options builder; /* what this points to must outlive the sampler */
    struct sampling_config config;
    uint64_t iterations; /* 0 for no end */
    bool interactive;    /* a user is watching, so cut an interval short to show new data sooner */
};

struct sampler;

/* Returns once the first interval has begun, or NULL. The caller must have blocked its signals. */
struct sampler *sampler_start(const struct sampler_options *options, struct error *error);

/* Stops the thread at once, and frees the sampler. */
void sampler_free(struct sampler *sampler);

const struct run *sampler_run(const struct sampler *sampler);

/* Readable when sampler_take has a snapshot, or sampler_is_done holds. */
int sampler_fd(const struct sampler *sampler);
struct snapshot *sampler_take(struct sampler *sampler);

/* Whether the last snapshot has been taken. If so, `error` is set: ERROR_NONE for a regular end. */
bool sampler_is_done(struct sampler *sampler, struct error *error);

void sampler_configure(struct sampler *sampler, const struct sampling_config *config);

/* Asks for the current interval to end now, and to be the last. */
void sampler_finish(struct sampler *sampler);
