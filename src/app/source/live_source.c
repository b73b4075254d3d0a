#include "app/source/live_source.h"

#include <stdlib.h>

#include "util/alloc.h"

struct live_source {
    struct snapshot_source base;
    struct sampler *sampler;
};

static struct sampler *sampler_of(struct snapshot_source *source)
{
    return ((struct live_source *)source)->sampler;
}

static bool take(struct snapshot_source *source, struct snapshot **snapshot, struct error *error)
{
    *snapshot = sampler_take(sampler_of(source));
    source->done = !*snapshot && sampler_is_done(sampler_of(source), error);
    return !source->done || error->kind == ERROR_NONE;
}

static void close_source(struct snapshot_source *source)
{
    sampler_free(sampler_of(source));
    free(source);
}

static void finish(struct snapshot_source *source)
{
    sampler_finish(sampler_of(source));
}

static void configure(struct snapshot_source *source, const struct sampling_config *config)
{
    sampler_configure(sampler_of(source), config);
}

struct snapshot_source *live_source_open(const struct sampler_options *options, struct error *error)
{
    static const struct snapshot_source_ops ops = {take, close_source, .finish = finish,
                                                   .configure = configure};
    struct live_source *live = xmalloc(sizeof *live);
    live->sampler = sampler_start(options, error);
    if (!live->sampler) {
        free(live);
        return NULL;
    }
    live->base =
        (struct snapshot_source){&ops, "this machine", .header.run = *sampler_run(live->sampler),
                                 .fd = sampler_fd(live->sampler), .timeout_ms = -1};
    return &live->base;
}
