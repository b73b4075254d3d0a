#include "model/metric_history.h"

static const struct value unknown = {.quality = QUALITY_UNDEFINED};

/* Measured back from the newest snapshot, since the wall clock may have jumped in between. */
static bool had_started(const struct ring *ring, const struct target *target, size_t age)
{
    return ring_at(ring, 0)->time - ring_offset(ring, age) >= target->entity->start_time;
}

/* Returns false if the target had not started by the end of the interval of this age. */
static bool sum_at(const struct model *model, const struct metric_history *history, size_t age,
                   struct target_counts *sum)
{
    if (history->group_cache && age < history->group_cache->length)
        target_sum_from_groups(&history->target, model->run, ring_at(&model->ring, age),
                               &history->group_cache->sums[age], sum);
    else
        target_sum_at(&history->target, model, age, sum);
    return sum->found || had_started(&model->ring, &history->target, age);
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

struct cached_figure {
    uint64_t number;
    bool found; /* the target had a row */
    _Alignas(uint64_t) char figure[];
};

void metric_history_visit(const struct model *model, const struct target *target, int64_t step,
                          size_t length, const struct figure_visitor *visitor)
{
    const struct ring *ring = &model->ring;
    size_t age = last_alive(model, target);
    const struct cached_series *series = NULL;
    /* The steps in which an interval ends and begins. They only rise, which saves two divisions. */
    for (size_t first = 0, end = 0; age < ring->length; age++) {
        int64_t duration = ring_entry_at(ring, age)->duration;
        int64_t offset = ring_offset(ring, age) + step / 2;
        while (first < length && (int64_t)(first + 1) * step <= offset)
            first++;
        while (end < length && (int64_t)(end + 1) * step <= offset + duration)
            end++;
        if (first == length)
            return;
        if (!series || age >= series->capacity)
            series = history_cache_series(ring->cache, visitor->key,
                                          sizeof(struct cached_figure) + visitor->size, age + 1);
        struct cached_figure *cached = cached_series_item(series, ring->newest - age);
        if (cached->number != ring->newest - age) {
            struct target_counts sum;
            target_sum_at(target, model, age, &sum);
            *cached = (struct cached_figure){ring->newest - age, sum.found};
            visitor->compute(visitor->context, &sum, duration, cached->figure);
        }
        if (!cached->found && !had_started(ring, target, age))
            return;
        if (ring_share(ring, age) < 1 && (end == first || age + 1 == ring->length))
            continue;
        for (size_t i = first; i < MAX(end, first + 1); i++)
            visitor->visit(visitor->context, length - 1 - i, cached->figure, duration);
    }
}

struct worst_values {
    const struct metric_history *history;
    struct value *values;
};

static void compute_value(const void *context, const struct target_counts *sum, int64_t duration,
                          void *figure)
{
    *(struct value *)figure =
        value_of(((const struct worst_values *)context)->history, sum, duration);
}

static void keep_worst(const void *context, size_t step, const void *figure, int64_t duration)
{
    (void)duration;
    const struct worst_values *worst = context;
    const struct value *value = figure;
    if (is_worse(worst->history, *value, worst->values[step]))
        worst->values[step] = *value;
}

void metric_history_plot(const struct model *model, const struct metric_history *history,
                         int64_t step, struct value *values, size_t length)
{
    for (size_t i = 0; i < length; i++)
        values[i] = unknown;
    uint64_t detail = history->metric ? metric_hash(history->metric) : history->memory;
    metric_history_visit(model, &history->target, step, length,
                         &(struct figure_visitor){
                             target_key(&history->target, SERIES_OF_VALUES, detail), sizeof *values,
                             compute_value, keep_worst, &(struct worst_values){history, values}});
}
