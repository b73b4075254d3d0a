/* What a view of the dashboard provides, and the stack of the views that are open. */
#pragma once

#include "tui/context.h"

/* The table is always open. The help, a menu or a prompt opens above all other views. */
enum view_level { LEVEL_TABLE, LEVEL_ROW, LEVEL_FLAME, LEVEL_FUNCTION, LEVEL_POPUP, VIEW_LEVELS };

/* Home and End move by this many rows. */
enum { ROWS_TO_END = 1 << 29 };

/* `self` is the view's own struct, which begins with a tui_view. Only `key` is required. */
struct view_ops {
    enum view_level level;
    bool opaque;      /* the views below are not drawn */
    bool full_screen; /* nor are the title bar, the timeline and the status line */
    void (*draw)(void *self, struct box box);
    void (*draw_last_line)(void *self, struct pen pen); /* in place of the key bar */
    void (*move_by)(void *self, int rows);              /* for the arrow and page keys */
    void (*scroll_by)(void *self, int rows);            /* for the wheel, which otherwise moves */

    /* Returns false to pass the key to the view below, and in the end to the list in keys.c. */
    bool (*key)(void *self, int key);
};

struct view_stack {
    struct tui_view *levels[VIEW_LEVELS]; /* NULL where no view is open */
    int page; /* how many rows the scrolling view had in the last frame */
};

struct tui_view {
    const struct view_ops *ops;
    struct context *context;
    struct view_stack *stack;
};

/* Opens a view, in place of any other of its level. */
void view_stack_push(struct tui_view *view);
void view_stack_remove(struct tui_view *view);
bool view_stack_has(const struct tui_view *view);
struct tui_view *view_stack_top(const struct view_stack *stack);

/* Draws from the highest opaque view upwards. */
void view_stack_draw(const struct view_stack *stack, struct box box);

/* Offers a key to the views from the top down. Returns whether one of them took it. */
bool view_stack_key(const struct view_stack *stack, int key);

/* The highest view that can scroll. */
struct tui_view *view_stack_scrollable(const struct view_stack *stack);
