#include "metric/metric.h"

#include <math.h>
#include <string.h>

#include "util/hash_map.h"

#include "util/clock.h"

struct metric metric_of_rate(size_t event)
{
    return (struct metric){
        .length = 3,
        .steps = {{OP_EVENT, (uint8_t)event}, {OP_INTERVAL, 0}, {OP_DIVIDE, 0}},
        .events = event_mask_of(event),
    };
}

static double compute(enum operation operation, double a, double b)
{
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return b == 0 ? NAN : a / b;
    case OP_DIVIDE_OR_ZERO:
        return b == 0 ? 0 : a / b;
    case OP_LESS:
        return a < b;
    case OP_LESS_OR_EQUAL:
        return a <= b;
    case OP_GREATER:
        return a > b;
    case OP_GREATER_OR_EQUAL:
        return a >= b;
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    case OP_MIN:
        return fmin(a, b);
    default:
        return fmax(a, b);
    }
}

/* A number of 1e21 or more is undefined, since no table or plain digits could show it. */
static struct value make_value(double number, unsigned quality)
{
    if (quality_known(quality) && !(fabs(number) < 1e21))
        quality = QUALITY_UNDEFINED;
    return (struct value){quality_known(quality) && number != 0 ? number : 0, quality};
}

static unsigned drop_lower_bound(unsigned quality)
{
    return quality & QUALITY_PARTIAL ? quality | QUALITY_NO_BOUND : quality;
}

/* A partial count is a lower bound. Returns whether the result is a lower bound too. */
static bool keeps_lower_bound(enum operation operation, struct value a, struct value b)
{
    bool positive = a.number >= 0 && b.number >= 0;
    bool b_is_complete = !(b.quality & QUALITY_PARTIAL);
    return operation == OP_ADD || operation == OP_MIN || operation == OP_MAX ||
           (operation == OP_MULTIPLY && positive) || (operation == OP_SUBTRACT && b_is_complete) ||
           (operation == OP_DIVIDE && b_is_complete && positive);
}

static struct value apply(enum operation operation, struct value a, struct value b)
{
    /* Dividing a complete count by a partial one, or subtracting that, gives nothing meaningful. */
    if ((operation == OP_DIVIDE || operation == OP_SUBTRACT) &&
        b.quality & ~a.quality & QUALITY_PARTIAL)
        b.quality = QUALITY_NOT_ATTACHED;
    unsigned quality = quality_combine(a.quality, b.quality);
    return make_value(compute(operation, a.number, b.number),
                      keeps_lower_bound(operation, a, b) ? quality : drop_lower_bound(quality));
}

/* Only the branch that is taken counts, so that the other may divide by zero. */
static struct value apply_if(const struct value *operands)
{
    if (!quality_known(operands[0].quality))
        return operands[0];
    struct value taken = operands[operands[0].number != 0 ? 1 : 2];
    return make_value(taken.number,
                      quality_combine(drop_lower_bound(operands[0].quality), taken.quality));
}

struct value metric_evaluate(const struct metric *metric, const struct count *counts,
                             int64_t duration)
{
    struct value stack[METRIC_STEPS_MAX + 2];
    struct value *top = stack + 1;
    stack[0] = stack[1] = (struct value){.quality = QUALITY_UNDEFINED};
    for (const struct metric_step *step = metric->steps; step < metric->steps + metric->length;
         step++) {
        if (step->operation == OP_NUMBER) {
            *++top = (struct value){.number = metric->numbers[step->index]};
        } else if (step->operation == OP_EVENT) {
            *++top = (struct value){(double)counts[step->index].value, counts[step->index].quality};
        } else if (step->operation == OP_INTERVAL) {
            *++top = (struct value){.number = clock_seconds(duration)};
        } else if (step->operation == OP_NEGATE) {
            *top = make_value(-top->number, drop_lower_bound(top->quality));
        } else if (step->operation == OP_LIMIT) {
            if (top->number > metric->numbers[step->index] && quality_known(top->quality))
                top->quality |= QUALITY_IMPLAUSIBLE;
        } else if (step->operation == OP_IF && top > stack + 1) {
            top -= 2;
            *top = apply_if(top);
        } else if (top > stack) {
            top--;
            *top = apply(step->operation, top[0], top[1]);
        }
    }
    return *top;
}

uint64_t metric_hash(const struct metric *metric)
{
    uint64_t hash = metric->length;
    for (size_t i = 0; i < metric->length; i++)
        hash = hash_mix(hash_mix(hash, metric->steps[i].operation), metric->steps[i].index);
    for (size_t i = 0; i < metric->number_count; i++) {
        uint64_t bits;
        memcpy(&bits, &metric->numbers[i], sizeof bits);
        hash = hash_mix(hash, bits);
    }
    return hash;
}

const struct run_event *metric_missing_event(const struct metric *metric, const struct run *run)
{
    FOR_EACH_EVENT (event, metric->events)
        if (run->events[event].quality)
            return &run->events[event];
    return NULL;
}
