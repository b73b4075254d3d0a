#include "model/metric_history.h"

static const struct value unknown = {.quality = QUALITY_UNDEFINED};

/* Returns false if the target had not started by the end of the interval of this age. */
static bool sum_at(const struct model *model, const struct metric_history *history, size_t age,
                   struct target_counts *sum)
{
    const struct snapshot *snapshot = ring_at(&model->ring, age);
    if (history->group_cache && age < history->group_cache->length)
        target_sum_cached(&history->target, model->run, snapshot, &history->group_cache->sums[age],
                          sum);
    else
        target_sum(&history->target, model->run, snapshot, sum);
    /* Measured back from the newest snapshot, since the wall clock may have jumped in between. */
    return sum->found || ring_at(&model->ring, 0)->time - ring_offset(&model->ring, age) >=
                             history->target.entity->start_time;
}

static struct value value_of(const struct metric_history *history, const struct target_counts *sum,
                             int64_t duration)
{
    uint64_t bytes = sum->memory.bytes[history->memory];
    if (history->metric)
        return metric_evaluate(history->metric, sum->counts, duration);
    return bytes == MEMORY_UNKNOWN ? unknown : (struct value){.number = (double)bytes};
}

/* The age of the newest interval in which the target lived. A subtree can outlive its root. */
static size_t last_alive(const struct model *model, const struct target *target)
{
    struct life life = target_life(target, model);
    if (life.state == TARGET_NOT_STARTED)
        return SIZE_MAX;
    return life.state == TARGET_EXITED && !target->subtree ? life.age : 0;
}

size_t metric_history_fill(const struct model *model, const struct metric_history *history,
                           struct value *values, size_t length)
{
    size_t age = 0;
    for (struct target_counts sum; age < MIN(length, model->ring.length); age++) {
        if (!sum_at(model, history, age, &sum) && age > 0)
            break;
        values[length - 1 - age] = value_of(history, &sum, ring_at(&model->ring, age)->duration);
    }
    size_t dead = history->may_have_ended ? MIN(last_alive(model, &history->target), age) : 0;
    while (dead > 0)
        values[length - dead--] = unknown;
    return age;
}

static bool is_worse(const struct metric_history *history, struct value value, struct value than)
{
    if (!quality_known(value.quality) || !quality_known(than.quality))
        return quality_known(value.quality);
    return history->low_is_bad ? value.number < than.number : value.number > than.number;
}

void metric_history_visit(const struct model *model, const struct metric_history *history,
                          int64_t step, size_t length, step_visitor *visit, void *context)
{
    size_t age = last_alive(model, &history->target);
    for (struct target_counts sum; age < model->ring.length; age++) {
        int64_t duration = ring_at(&model->ring, age)->duration;
        int64_t offset = ring_offset(&model->ring, age) + step / 2;
        size_t first = (size_t)(offset / step);
        size_t end = (size_t)((offset + duration) / step);
        if (first >= length || !sum_at(model, history, age, &sum))
            return;
        if (ring_share(&model->ring, age) < 1 && (end == first || age + 1 == model->ring.length))
            continue;
        for (size_t i = first; i < MIN(MAX(end, first + 1), length); i++)
            visit(context, length - 1 - i, &sum, duration);
    }
}

struct worst_values {
    const struct metric_history *history;
    struct value *values;
};

static void keep_worst(void *context, size_t step, const struct target_counts *sum,
                       int64_t duration)
{
    const struct worst_values *worst = context;
    struct value value = value_of(worst->history, sum, duration);
    if (is_worse(worst->history, value, worst->values[step]))
        worst->values[step] = value;
}

void metric_history_plot(const struct model *model, const struct metric_history *history,
                         int64_t step, struct value *values, size_t length)
{
    for (size_t i = 0; i < length; i++)
        values[i] = unknown;
    metric_history_visit(model, history, step, length, keep_worst,
                         &(struct worst_values){history, values});
}
