#include "metric/metric.h"

#include <math.h>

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

/* Beyond this, a number has no spelling in a table or in plain digits. */
static struct value result(double number, unsigned quality)
{
    if (quality_known(quality) && !(fabs(number) < 1e21))
        quality = QUALITY_UNDEFINED;
    return (struct value){quality_known(quality) && number != 0 ? number : 0, quality};
}

static unsigned lose_bound(unsigned quality)
{
    return quality & QUALITY_PARTIAL ? quality | QUALITY_NO_BOUND : quality;
}

/* Whether the result could only rise if a partial operand were whole. */
static bool keeps_bound(enum operation operation, struct value a, struct value b)
{
    bool positive = a.number >= 0 && b.number >= 0;
    bool b_is_whole = !(b.quality & QUALITY_PARTIAL);
    return operation == OP_ADD || operation == OP_MIN || operation == OP_MAX ||
           (operation == OP_MULTIPLY && positive) || (operation == OP_SUBTRACT && b_is_whole) ||
           (operation == OP_DIVIDE && b_is_whole && positive);
}

static struct value apply(enum operation operation, struct value a, struct value b)
{
    /* A whole over a part, or less a part, is neither a bound nor true of that part. */
    if ((operation == OP_DIVIDE || operation == OP_SUBTRACT) &&
        b.quality & ~a.quality & QUALITY_PARTIAL)
        b.quality = QUALITY_NOT_ATTACHED;
    unsigned quality = quality_combine(a.quality, b.quality);
    return result(compute(operation, a.number, b.number),
                  keeps_bound(operation, a, b) ? quality : lose_bound(quality));
}

/* Only the branch that is taken counts, so that the other may divide by zero. */
static struct value choose(const struct value *operands)
{
    if (!quality_known(operands[0].quality))
        return operands[0];
    struct value taken = operands[operands[0].number != 0 ? 1 : 2];
    return result(taken.number, quality_combine(lose_bound(operands[0].quality), taken.quality));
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
            *top = result(-top->number, lose_bound(top->quality));
        } else if (step->operation == OP_LIMIT) {
            top->quality |=
                top->number > metric->numbers[step->index] && quality_known(top->quality)
                    ? QUALITY_IMPLAUSIBLE
                    : 0;
        } else if (step->operation == OP_IF && top > stack + 1) {
            top -= 2;
            *top = choose(top);
        } else if (top > stack) {
            top--;
            *top = apply(step->operation, top[0], top[1]);
        }
    }
    return *top;
}

const struct run_event *metric_missing_event(const struct metric *metric, const struct run *run)
{
    FOR_EACH_EVENT (event, metric->events)
        if (run->events[event].quality)
            return &run->events[event];
    return NULL;
}
