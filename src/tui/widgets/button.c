#include "tui/widgets/button.h"

#include <string.h>

int button_width(const char *name, const char *label)
{
    return (int)(strlen(name) + 1 + strlen(label)) + BUTTON_GAP;
}

void button_draw(const struct context *context, struct pen *pen, const char *name,
                 const char *label, int key)
{
    int from = pen->x;
    pen_write(pen, STYLE_ACCENT, name);
    pen_format(pen, STYLE_PLAIN, " %s", label);
    click_map_add(context->clicks, (struct click_area){pen_span(pen, from), .argument = key});
    pen_take(pen, BUTTON_GAP);
}
