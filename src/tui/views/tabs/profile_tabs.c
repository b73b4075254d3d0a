/*
 * The tabs of the open row's profile. They draw only what comes above it: the functions are the
 * rows of the table, and the flame graph is a view of its own.
 */
#include "tui/views/tabs/tab_list.h"
#include "tui/widgets/gains.h"

static int height(const struct open_row *row, int available)
{
    (void)available;
    return !row->lists_functions || row->gains.gained > 0;
}

static void draw(struct open_row *row, struct box box)
{
    struct pen pen = pen_in(row->view.context->terminal, box, 0);
    if (!row->lists_functions) {
        pen_write(&pen, STYLE_FAINT, "A CPU has no profile. Open one of its processes.");
    } else if (row->gains.gained > 0) {
        pen_write(&pen, STYLE_PLAIN, "Gained most in the slowdown: ");
        gains_write(&pen, &row->gains, 0);
    }
}

const struct tab functions_tab = {
    "Functions",
    "Sample the open row, and list its functions. Enter on one shows its callers, callees and "
    "source lines",
    draw, height};

const struct tab flame_tab = {
    "Flame",
    "Sample the open row, and show its flame graph. Enter zooms in on a frame, and then opens its "
    "function. Esc zooms out, and / searches",
    draw, height};
