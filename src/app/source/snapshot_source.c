#include "app/source/snapshot_source.h"

bool snapshot_source_take(struct snapshot_source *source, struct snapshot **snapshot,
                          struct error *error)
{
    *snapshot = NULL;
    bool ok = source->done || source->ops->take(source, snapshot, error);
    if (source->done)
        source->fd = source->timeout_ms = -1;
    return ok;
}

void snapshot_source_close(struct snapshot_source *source)
{
    if (source)
        source->ops->close(source);
}

void snapshot_source_finish(struct snapshot_source *source)
{
    if (source->ops->finish)
        source->ops->finish(source);
    else
        source->done = true;
}

void snapshot_source_configure(struct snapshot_source *source, const struct sampling_config *config)
{
    if (source->ops->configure)
        source->ops->configure(source, config);
}

bool snapshot_source_start_time(struct snapshot_source *source, int64_t *start, struct error *error)
{
    *start = clock_read(CLOCK_REALTIME);
    return !source->ops->start_time || source->ops->start_time(source, start, error);
}

int64_t snapshot_source_silence(const struct snapshot_source *source)
{
    return source->ops->silence ? source->ops->silence(source) : 0;
}

bool snapshot_source_report_gaps(struct snapshot_source *source, const struct snapshot *snapshot,
                                 struct error *error)
{
    return !source->ops->report_gaps || source->ops->report_gaps(source, snapshot, error);
}
