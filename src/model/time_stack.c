#include "model/time_stack.h"

#include <stdlib.h>

#include "data/time_parts.h"
#include "util/alloc.h"

static struct count count_named(const struct run *run, const struct count *counts, const char *name)
{
    int event = run_find_time_part(run, name);
    return event >= 0 ? counts[event] : (struct count){.quality = QUALITY_NOT_ATTACHED};
}

/* An unknown part has the value 0, and so stays in the whole. */
static struct count without(struct count whole, uint64_t part)
{
    whole.value -= MIN(whole.value, part);
    return whole;
}

struct time_stack time_stack_of(const struct run *run, const struct count *counts, int64_t duration)
{
    struct count parts[TIME_PARTS];
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        parts[part] = count_named(run, counts, time_part_event(part));
    uint64_t split = parts[PART_USER].value + parts[PART_SYSTEM].value + parts[PART_IRQ].value;
    bool is_split = (parts[PART_USER].quality | parts[PART_SYSTEM].quality) == 0;
    const struct count layers[TIME_LAYERS] = {
        [LAYER_CPU] = is_split ? (struct count){0} : without(counts[EVENT_TASK_CLOCK], split),
        [LAYER_USER] = parts[PART_USER],
        [LAYER_SYSTEM] = parts[PART_SYSTEM],
        [LAYER_IRQ] = parts[PART_IRQ],
        [LAYER_WAIT] = without(count_named(run, counts, "wait_time"), parts[PART_THROTTLED].value),
        [LAYER_THROTTLED] = parts[PART_THROTTLED],
        [LAYER_IO] = parts[PART_IO_WAIT],
    };
    struct time_stack stack;
    for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++)
        stack.percent[layer] = (struct value){
            100 * (double)layers[layer].value / (double)MAX(duration, 1), layers[layer].quality};
    return stack;
}

double time_stack_height(const struct time_stack *stack)
{
    double height = 0;
    for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++)
        height += stack->percent[layer].number;
    return height;
}

struct means {
    const struct run *run;
    size_t steps;
    struct time_stack *stacks;
    double *weights; /* the time behind each stack so far */
};

static void compute_stack(const void *context, const struct target_counts *sum, int64_t duration,
                          void *figure)
{
    *(struct time_stack *)figure =
        time_stack_of(((const struct means *)context)->run, sum->counts, duration);
}

static void add_to_mean(const void *context, size_t step, const void *figure, int64_t duration)
{
    const struct means *means = context;
    const struct time_stack *more = figure;
    size_t index = step / means->steps;
    bool is_first = means->weights[index] == 0;
    means->weights[index] += (double)MAX(duration, 1);
    double share = (double)MAX(duration, 1) / means->weights[index];
    for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++) {
        struct value *mean = &means->stacks[index].percent[layer];
        struct value value = more->percent[layer];
        mean->number += share * (value.number - mean->number);
        if (is_first)
            mean->quality = value.quality;
        else if (quality_known(mean->quality) == quality_known(value.quality))
            mean->quality |= value.quality;
        else
            mean->quality = QUALITY_PARTIAL;
    }
}

void time_stack_plot(const struct model *model, const struct target *target, int64_t step,
                     size_t steps, struct time_stack *stacks, size_t length)
{
    struct means means = {model->run, steps, stacks, xcalloc(length, sizeof *means.weights)};
    for (size_t i = 0; i < length; i++)
        for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++)
            stacks[i].percent[layer] = (struct value){.quality = QUALITY_UNDEFINED};
    metric_history_visit(model, target, step, length * steps,
                         &(struct figure_visitor){target_key(target, SERIES_OF_TIME_STACKS, 0),
                                                  sizeof *stacks, compute_stack, add_to_mean,
                                                  &means});
    free(means.weights);
}
