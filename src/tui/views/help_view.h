/* The help screen: the keys, the marks, the columns, and what this run counts. */
#pragma once

#include "tui/views/view_stack.h"

/* Takes a line of the help for the keys. A heading has empty `keys`. */
typedef void key_help_taker(void *context, const char *keys, const char *help);

struct help_view {
    struct tui_view view;
    void (*list_keys)(key_help_taker *take, void *context);
    int top; /* the first line on the screen */
};

extern const struct view_ops help_view_ops;

void help_view_open(struct help_view *help);
