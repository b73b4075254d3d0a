/* The last line of the screen while the user types a filter, an interval or a time. */
#pragma once

#include "tui/views/view_stack.h"

enum prompt_kind { PROMPT_FILTER, PROMPT_INTERVAL, PROMPT_TIME };

struct prompt_view {
    struct tui_view view;
    enum prompt_kind kind;
    char typed[48]; /* unused for a filter, which is edited in place so that it acts at once */
};

extern const struct view_ops prompt_view_ops;

void prompt_view_open(struct prompt_view *prompt, enum prompt_kind kind);
