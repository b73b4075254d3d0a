/* The name of a key and its label, as in the key bar. A click on a button presses its key. */
#pragma once

#include "tui/context.h"

enum { BUTTON_GAP = 2 };

/* Includes the gap after the button. */
int button_width(const char *name, const char *label);
void button_draw(const struct context *context, struct pen *pen, const char *name,
                 const char *label, int key);
