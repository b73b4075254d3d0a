#include "tui/widgets/gains.h"

#include "util/text.h"
#include "util/unicode.h"
#include "view/profile_format.h"
#include "view/value_format.h"

void gains_write(struct pen *pen, const struct function_gains *gains, size_t index)
{
    const struct function_change *change = &gains->items[index];
    bool percent = change->only_share || gains->in_nanoseconds;
    char event[NAME_SIZE];
    char numbers[SIDES][FORMAT_SIZE];
    char text[NAME_SIZE + 3 * FORMAT_SIZE];
    for (int side = 0; side < SIDES; side++) {
        struct value value = change->only_share ? change->share[side] : change->amount[side];
        if (!change->only_share && gains->in_nanoseconds)
            value.number *= 100.0 / SECOND;
        format_value(numbers[side], percent ? UNIT_PERCENT : UNIT_EVENTS, value);
    }
    format_profile_event(event, gains->event);
    if (percent)
        text_format(text, sizeof text, ": %s from %s%% to %s%%",
                    change->only_share ? "share" : "CPU", numbers[BEFORE], numbers[AFTER]);
    else
        text_format(text, sizeof text, ": %s/s from %s to %s", event, numbers[BEFORE],
                    numbers[AFTER]);

    /* A long name is cut, to leave room for the numbers. */
    struct pen name = *pen;
    name.end -= unicode_width(text, pen->terminal->ascii);
    pen_write(&name, STYLE_WARNING, change->function->name);
    pen->x = name.x;
    pen_write(pen, STYLE_PLAIN, text);
}
