#include "analysis/recording_summary.h"

struct snapshot *summary_read(struct reader *reader, struct error *error)
{
    struct snapshot *snapshot;
    *error = (struct error){0};
    while (reader_next(reader, &snapshot, error) == READ_WAITING && !reader_is_at_end(reader))
        continue;
    return snapshot;
}

/* The launched command is the only process of its run whose parent is outside the run. */
static bool ends_command(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        if (row->exited && !(row->entity->parent && row->entity->parent->id))
            return true;
    }
    return snapshot->process_counts.processes == 0;
}

static void add_events(struct run *run, const struct run *later)
{
    for (size_t i = 0; i < run->event_count; i++)
        if (run->events[i].quality && !later->events[i].quality)
            run->events[i] = later->events[i];
}

bool summary_run(struct summary *summary, struct reader *reader, struct error *error)
{
    summary->header = *reader_header(reader);
    model_init(&summary->model, &summary->header.run, 0, true);
    summary->model.totals->profiles.max_bytes = PROFILE_SUM_BATCH_BYTES;
    reader_carry_over(reader, model_totals(&summary->model));
    bool began = false;
    bool finished = false;
    for (struct snapshot *snapshot; (snapshot = summary_read(reader, error));
         summary->snapshots++) {
        if (summary->runs == 0 || summary->latest.id != snapshot->run_id) {
            summary->latest = *reader_header(reader);
            summary->runs++;
            summary->finished_runs += finished;
            began = summary->latest.launched && snapshot->number == 1;
            add_events(&summary->header.run, &summary->latest.run);
        }
        if (summary->snapshots == 0) {
            summary->header = summary->first = summary->latest;
            summary->period.start = MAX(snapshot->time - snapshot->duration, 0);
        }
        summary->period.end = snapshot->time;
        finished = began && !snapshot->interrupted && ends_command(snapshot);
        if (summary->runs <= COUNT_OF(summary->outcomes)) {
            summary->outcomes[summary->runs - 1].finished = finished;
            summary->outcomes[summary->runs - 1].lost_snapshots |= snapshot->lost.snapshots > 0;
        }
        coverage_add(&summary->coverage, snapshot);
        model_add(&summary->model, snapshot);
    }
    summary->finished_runs += finished;
    summary->damage = reader_damage(reader);
    return error->kind == ERROR_NONE &&
           (summary->snapshots > 0 ||
            error_fail(error, "%s has no intervals", reader_name(reader)));
}

bool summary_reread(const struct summary *summary, struct reader *reader, int64_t history,
                    snapshot_visitor *visit, void *context, struct error *error)
{
    struct model model;
    /* With the totals, a task that outlives a run gets the same id as in the summary. */
    model_init(&model, &summary->header.run, history, summary->runs > 1);
    model.ring.max_unpacked = model.ring.max_cached = HISTORY_BYTES_MAX / 4;
    reader_carry_over(reader, model_totals(&model));
    bool moved = reader_seek_time(reader, 0, error);
    for (struct snapshot *snapshot; moved && model.ring.newest < summary->snapshots &&
                                    (snapshot = summary_read(reader, error));) {
        model_add(&model, snapshot);
        visit(context, &reader_header(reader)->run, &model);
    }
    reader_carry_over(reader, NULL);
    model_free(&model);
    return error->kind == ERROR_NONE;
}

void summary_free(struct summary *summary)
{
    model_free(&summary->model);
}
