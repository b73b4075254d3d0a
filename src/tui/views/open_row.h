/* The state of the row that is open, and of the rows that were opened on the way to it. */
#pragma once

#include "analysis/function_gains.h"
#include "analysis/suspects.h"
#include "tui/views/table_view.h"

enum { OPEN_DEPTH_MAX = 16, OPEN_FUNCTIONS_MAX = 64, TARGET_NAME_SIZE = 2 * NAME_SIZE };

/* What to restore in the table when it lists the same rows again. */
struct table_state {
    struct entity *selected;
    size_t top;
    struct view_options options;
    struct column sort;
    bool sort_changed; /* because the rows in between have no value in the sort column */
};

/* A row that was opened. */
struct breadcrumb {
    struct target target;
    struct table_state before;
    struct profile_request sampling; /* all zeros until the row's functions are asked for */
    size_t sort_event;               /* the event behind the sort column at that time */
};

/* A function whose callers, callees and lines were asked for. */
struct open_function {
    struct entity *function;
    int list; /* the selected part is in this list, and has this key */
    uint64_t key;
};

struct open_row {
    struct tui_view view;
    struct table_view *table; /* lists the open row's members, or its functions */
    struct breadcrumb path[OPEN_DEPTH_MAX];
    size_t depth; /* 0 if no row is open */
    struct suspect_search search;
    struct function_gains gains; /* in the slowdown of `search` */
    int tab;
    bool zoomed_out; /* the charts span the whole history */
    bool overview;   /* the last frame had several tabs side by side */
    int drawn_tab;   /* the tab of the last frame, or -1 */

    bool lists_functions; /* the table has the open row's functions, and `members` is set */
    struct table_state members;

    /* These belong to the open row's profile, or to that of everything if no row is open. */
    struct open_function functions[OPEN_FUNCTIONS_MAX];
    size_t function_depth;
};

/* NULL if no row is open. */
static inline const struct target *open_row_target(const struct open_row *row)
{
    return row->depth ? &row->path[row->depth - 1].target : NULL;
}

/* Queries the table's rows and the open row's suspects again. */
void open_row_refresh(struct open_row *row);

/* These open the row at the table's cursor, which may be a function, or one of the suspects. */
void open_row_enter_selected(struct open_row *row);
void open_row_enter_suspect(struct open_row *row, size_t index);

/* Closes rows until only `depth` are open, and all functions. */
void open_row_return_to(struct open_row *row, size_t depth);

/* Closes all functions. A tab that shows a profile starts the sampling of the open row. */
void open_row_show_tab(struct open_row *row, int tab);

void open_row_enter_function(struct open_row *row, struct entity *function);
void open_row_return_to_function(struct open_row *row, size_t depth);

/* What the innermost row that is sampled has asked for, or all zeros. */
struct profile_request open_row_sampling(const struct open_row *row);

/* Samples the open row by the next event of those that the table of its members counts. */
void open_row_sample_next_event(struct open_row *row);

/* "postgres (4121)", "user root", "cpu3" */
void open_row_format_name(char text[TARGET_NAME_SIZE], const struct target *target);
