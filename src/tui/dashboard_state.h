/* The parts that make up the dashboard. Only dashboard.c and the list of keys see all of them. */
#pragma once

#include "tui/views/flame_view.h"
#include "tui/views/function_view.h"
#include "tui/views/help_view.h"
#include "tui/views/menu_view.h"
#include "tui/views/prompt_view.h"
#include "tui/views/row_view.h"
#include "tui/widgets/timeline_bar.h"

struct dashboard {
    struct terminal terminal;
    struct click_map clicks;
    struct context context;
    struct timeline_bar timeline;

    struct view_stack stack;
    struct table_view table;
    struct open_row row;
    struct flame_view flame;
    struct function_view function;
    struct help_view help;
    struct menu_view menu;
    struct prompt_view prompt;

    bool stale; /* the query must run again before the context's result is used */
    bool save;
    bool save_view;
    bool quit;
};
