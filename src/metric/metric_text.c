#include "metric/metric_text.h"

/* clang-format off */
static const struct notation {
    int operands;
    int precedence; /* 0 for a function, whose operands need no brackets of their own */
    const char *before;
    const char *between;
    const char *after;
} notations[] = {
    [OP_NUMBER] =           {0, 0, "", "", ""},
    [OP_EVENT] =            {0, 0, "", "", ""},
    [OP_INTERVAL] =         {0, 0, "interval", "", ""},
    [OP_NEGATE] =           {1, 4, "-", "", ""},
    [OP_ADD] =              {2, 2, "", " + ", ""},
    [OP_SUBTRACT] =         {2, 2, "", " - ", ""},
    [OP_MULTIPLY] =         {2, 3, "", " * ", ""},
    [OP_DIVIDE] =           {2, 3, "", " / ", ""},
    [OP_DIVIDE_OR_ZERO] =   {2, 3, "", " / ", ""},
    [OP_LESS] =             {2, 1, "", " < ", ""},
    [OP_LESS_OR_EQUAL] =    {2, 1, "", " <= ", ""},
    [OP_GREATER] =          {2, 1, "", " > ", ""},
    [OP_GREATER_OR_EQUAL] = {2, 1, "", " >= ", ""},
    [OP_EQUAL] =            {2, 1, "", " == ", ""},
    [OP_NOT_EQUAL] =        {2, 1, "", " != ", ""},
    [OP_MIN] =              {2, 0, "min(", ", ", ")"},
    [OP_MAX] =              {2, 0, "max(", ", ", ")"},
    [OP_IF] =               {3, 0, "if(", ", ", ")"},
    [OP_LIMIT] =            {1, 0, "", "", ""},
};
/* clang-format on */

/* The first step of the operand whose last step is `last`. */
static size_t first_step(const struct metric *metric, size_t last)
{
    for (int needed = 1; (needed += notations[metric->steps[last].operation].operands - 1) > 0;)
        last--;
    return last;
}

/* Writes the operand that ends at `last`, in brackets if it binds less than `precedence`. */
/* NOLINTNEXTLINE(misc-no-recursion): each level takes one of at most METRIC_STEPS_MAX steps */
static void write_operand(struct buffer *out, const struct metric *metric, const char *const *names,
                          size_t last, int precedence)
{
    while (metric->steps[last].operation == OP_LIMIT)
        last--;
    struct metric_step step = metric->steps[last];
    const struct notation *notation = &notations[step.operation];
    bool brackets = notation->precedence > 0 && notation->precedence < precedence;
    buffer_format(out, "%s%s", brackets ? "(" : "", notation->before);
    if (step.operation == OP_NUMBER)
        buffer_format(out, "%.15g", metric->numbers[step.index]);
    else if (step.operation == OP_EVENT)
        buffer_add(out, names[step.index]);
    for (int i = 0; i < notation->operands; i++) {
        size_t end = last - 1;
        for (int later = i + 1; later < notation->operands; later++)
            end = first_step(metric, end) - 1;
        buffer_add(out, i > 0 ? notation->between : "");
        write_operand(out, metric, names, end, notation->precedence + (i > 0));
    }
    buffer_format(out, "%s%s", notation->after, brackets ? ")" : "");
}

void metric_text_write(struct buffer *out, const struct metric *metric, const char *const *names)
{
    write_operand(out, metric, names, (size_t)metric->length - 1, 0);
}
