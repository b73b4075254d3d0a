#include "view/sparkline.h"

#include <math.h>
#include <string.h>

enum { STEPS = 8 };

static void set_top(struct sparkline *line, double min_top)
{
    line->top = min_top;
    for (size_t i = line->width - line->known; i < line->width; i++)
        line->top = fmax(line->top, line->values[i].number);
}

void sparkline_fill(struct sparkline *line, const struct model *model, struct metric_history series,
                    size_t width, double min_top)
{
    line->width = MIN(width, (size_t)SPARKLINE_MAX);
    line->known = metric_history_fill(model, &series, line->values, line->width);
    set_top(line, min_top);
}

void sparkline_fill_function(struct sparkline *line, const struct result *result,
                             const struct entity *function, size_t width)
{
    /* Few functions ever have much of a profile, so a scale up to 100% would flatten them all. */
    enum { MIN_TOP_PERCENT = 20 };
    line->width = MIN(width, (size_t)SPARKLINE_MAX);
    line->known = function_history_fill(&result->history, function, line->values, line->width);
    set_top(line, MIN_TOP_PERCENT);
}

double sparkline_min_scale(const struct column *column)
{
    if (column->unit == UNIT_PERCENT)
        return 100;
    return column->unit == UNIT_RATIO || column->unit == UNIT_NUMBER ? 1 : 10;
}

const char *sparkline_glyph(struct value value, double top, int level, int height, bool ascii)
{
    static const char *const blocks[STEPS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[STEPS] = {"_", ",", "-", "=", "%", "#", "#", "#"};
    if (!quality_known(value.quality)) {
        if (level > 0)
            return " ";
        return ascii ? "." : "·";
    }
    /* The top stays clear, so that a full bar does not run into the line above. */
    long step = lround(value.number / top * (STEPS * height - 3)) - (long)level * STEPS;
    if (step < 0)
        return " ";
    return (ascii ? letters : blocks)[MIN(step, STEPS - 1)];
}

void sparkline_text(char text[SPARKLINE_TEXT_SIZE], const struct sparkline *line, int level,
                    int height, bool ascii)
{
    size_t first = line->width - line->known;
    memset(text, ' ', first);
    text += first;
    *text = '\0';
    for (size_t i = first; i < line->width; i++)
        text = stpcpy(text, sparkline_glyph(line->values[i], line->top, level, height, ascii));
}
