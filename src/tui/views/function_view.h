/* The view of an open function: its callers, its callees and its hottest source lines. */
#pragma once

#include "model/function_parts.h"
#include "tui/views/open_row.h"

struct function_view {
    struct tui_view view;
    struct open_row *row; /* has the function, and the selection */
    struct function_parts parts;
};

extern const struct view_ops function_view_ops;

/* To be called after each query. It opens or closes the view, as the open row's functions say. */
void function_view_refresh(struct function_view *view);
