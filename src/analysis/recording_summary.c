#include "analysis/recording_summary.h"

struct sample *survey_read(struct reader *reader, struct error *error)
{
    struct sample *sample;
    *error = (struct error){0};
    while (reader_next(reader, &sample, error) == READ_WAITING && !reader_is_at_end(reader))
        continue;
    return sample;
}

/* The command is the one process of its run whose parent is outside of that. */
static bool ends_command(const struct sample *sample)
{
    for (size_t i = 0; i < sample->processes.length; i++) {
        const struct row *row = rows_at(&sample->processes, i);
        if (row->exited && !(row->task->parent && row->task->parent->id))
            return true;
    }
    return sample->census.processes == 0;
}

static void add_events(struct run *run, const struct run *later)
{
    for (size_t i = 0; i < run->event_count; i++)
        if (run->events[i].quality && !later->events[i].quality)
            run->events[i] = later->events[i];
}

bool survey_run(struct survey *survey, struct reader *reader, struct error *error)
{
    survey->origin = *reader_origin(reader);
    if (!model_init(&survey->model, &survey->origin.run, 0, true))
        return error_no_memory(error);
    reader_carry_over(reader, survey->model.totals);
    bool began = false;
    bool finished = false;
    for (struct sample *sample; (sample = survey_read(reader, error)); survey->samples++) {
        if (survey->runs == 0 || survey->latest.id != sample->bookmark.run) {
            survey->latest = *reader_origin(reader);
            survey->runs++;
            survey->finished_runs += finished;
            began = survey->latest.launched && sample->bookmark.number == 1;
            add_events(&survey->origin.run, &survey->latest.run);
        }
        if (survey->samples == 0) {
            survey->origin = survey->first = survey->latest;
            survey->period.start = MAX(sample->time - sample->duration, 0);
        }
        survey->period.end = sample->time;
        finished = began && !sample->interrupted && ends_command(sample);
        if (survey->runs <= COUNT_OF(survey->coverage)) {
            survey->coverage[survey->runs - 1].finished = finished;
            survey->coverage[survey->runs - 1].lost_samples |= sample->lost.samples > 0;
        }
        worths_add(&survey->worths, sample);
        if (!model_add(&survey->model, sample))
            return error_no_memory(error);
    }
    survey->finished_runs += finished;
    survey->damage = reader_damage(reader);
    return error->kind == ERROR_NONE &&
           (survey->samples > 0 || error_fail(error, "%s has no intervals", reader_name(reader)));
}

void survey_free(struct survey *survey)
{
    model_free(&survey->model);
}
