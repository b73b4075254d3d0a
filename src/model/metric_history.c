#include "model/metric_history.h"

static const struct value unknown = {.quality = QUALITY_UNDEFINED};

/* Returns false if the task had not started by the end of that interval. */
static bool value_at(const struct model *model, const struct series *series, size_t age,
                     struct value *value)
{
    const struct sample *sample = ring_at(&model->ring, age);
    struct work work;
    if (series->digest && age < series->digest->length)
        subject_work_in(&series->subject, model->run, sample, &series->digest->sums[age], &work);
    else
        subject_work(&series->subject, model->run, sample, &work);
    uint64_t bytes = work.memory.bytes[series->memory];
    if (series->metric)
        *value = metric_evaluate(series->metric, work.counts, sample->duration);
    else
        *value = bytes == MEMORY_UNKNOWN ? unknown : (struct value){.number = (double)bytes};
    /* Measured back from the newest sample, since the wall clock may have jumped in between. */
    return work.found || ring_at(&model->ring, 0)->time - ring_offset(&model->ring, age) >=
                             series->subject.task->start_time;
}

/* The age of the newest interval in its life. Descendants can outlive the root of their tree. */
static size_t last_alive(const struct model *model, const struct subject *subject)
{
    struct life life = subject_life(subject, model);
    if (life.stage == STAGE_UNBORN)
        return SIZE_MAX;
    return life.stage == STAGE_EXITED && !subject->subtree ? life.age : 0;
}

size_t series_fill(const struct model *model, const struct series *series, struct value *values,
                   size_t length)
{
    size_t age = 0;
    while (age < MIN(length, model->ring.length) &&
           (value_at(model, series, age, &values[length - 1 - age]) || age == 0))
        age++;
    size_t dead = series->may_have_ended ? MIN(last_alive(model, &series->subject), age) : 0;
    while (dead > 0)
        values[length - dead--] = unknown;
    return age;
}

static bool is_worse(const struct series *series, struct value value, struct value than)
{
    if (!quality_known(value.quality) || !quality_known(than.quality))
        return quality_known(value.quality);
    return series->low_is_bad ? value.number < than.number : value.number > than.number;
}

void series_plot(const struct model *model, const struct series *series, int64_t step,
                 struct value *values, size_t length)
{
    for (size_t i = 0; i < length; i++)
        values[i] = unknown;
    size_t age = last_alive(model, &series->subject);
    for (struct value value; age < model->ring.length; age++) {
        int64_t offset = ring_offset(&model->ring, age) + step / 2;
        size_t first = (size_t)(offset / step);
        size_t end = (size_t)((offset + ring_at(&model->ring, age)->duration) / step);
        if (first >= length || !value_at(model, series, age, &value))
            return;
        if (ring_share(&model->ring, age) < 1 && (end == first || age + 1 == model->ring.length))
            continue;
        for (size_t i = first; i < MIN(MAX(end, first + 1), length); i++)
            if (is_worse(series, value, values[length - 1 - i]))
                values[length - 1 - i] = value;
    }
}
