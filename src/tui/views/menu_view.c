/* The menus for the sort column and for the columns. */
#include "tui/parts.h"
#include "util/text.h"

enum { MENU_WIDTH = 86, NAME_WIDTH = 13, IMPORTANCE_PICKED = 90 };

struct menu {
    int length;
    const struct column *items[COLUMNS_MAX];
};

/* Numbers come first, then what tells who a row is, and last what cannot be counted. */
static int rank_of(const struct dashboard *dashboard, const struct column *column)
{
    if (column_missing_event(column, dashboard->live->run))
        return 3;
    return column->kind == COLUMN_METRIC ? 0 : 1 + column_is_identity(column);
}

static void list_items(struct dashboard *dashboard, struct menu *menu)
{
    const struct columns *offered = &dashboard->view->offered;
    enum column_kind left_out = dashboard->mode == MODE_SORT_MENU ? COLUMN_HISTORY : COLUMN_COMMAND;
    menu->length = 0;
    for (int rank = 0; rank <= 3; rank++) {
        for (size_t i = 0; i < offered->length; i++) {
            const struct column *column = &offered->items[i];
            if (column->kind != left_out && rank_of(dashboard, column) == rank &&
                column_suits(column, dashboard->view->options.grouping))
                menu->items[menu->length++] = column;
        }
    }
    dashboard->menu_cursor = MAX(MIN(dashboard->menu_cursor, menu->length - 1), 0);
}

/* A column stays on when the window is too narrow for it, unless it only filled spare room. */
static bool is_on(const struct dashboard *dashboard, const struct column *column)
{
    const struct view *view = dashboard->view;
    if (dashboard->mode == MODE_SORT_MENU)
        return view_is_sorted_by(view, column);
    int at = columns_find(&view->columns, column->name);
    return layout_has(&dashboard->layout, column->name) ||
           (at >= 0 && !view->columns.items[at].extra &&
            column_is_shown(&view->columns.items[at], view->options.grouping));
}

void menu_open(struct dashboard *dashboard, int key)
{
    struct menu menu;
    dashboard->mode = key == 'o' || key == KEY_F(6) ? MODE_SORT_MENU : MODE_COLUMN_MENU;
    dashboard->menu_cursor = dashboard->menu_top = 0;
    list_items(dashboard, &menu);
    for (int i = 0; dashboard->mode == MODE_SORT_MENU && i < menu.length; i++)
        if (is_on(dashboard, menu.items[i]))
            dashboard->menu_cursor = i;
}

static void toggle_column(struct dashboard *dashboard, const struct column *column)
{
    struct columns *columns = &dashboard->view->columns;
    if (!is_on(dashboard, column)) {
        if (columns_insert(columns, column, PLACE_BY_KIND))
            columns->items[columns_find(columns, column->name)].importance = IMPORTANCE_PICKED;
    } else if (columns->length > 1) {
        columns_remove(columns, column->name);
    }
}

void menu_choose(struct dashboard *dashboard)
{
    struct menu menu;
    list_items(dashboard, &menu);
    if (menu.length == 0)
        return;
    if (dashboard->mode == MODE_COLUMN_MENU) {
        toggle_column(dashboard, menu.items[dashboard->menu_cursor]);
        return;
    }
    sorting_by(dashboard, menu.items[dashboard->menu_cursor]);
    dashboard->mode = MODE_TABLE;
}

static void on_item(struct dashboard *dashboard, struct click click)
{
    dashboard->menu_cursor = click.argument + click.y;
    if (shows_menu(dashboard))
        menu_choose(dashboard);
}

static void on_outside(struct dashboard *dashboard, struct click click)
{
    (void)click;
    dashboard->mode = MODE_TABLE;
}

static void draw_edge(struct pen pen, bool top, const char *title, bool more)
{
    pen_fill(&pen, STYLE_PLAIN);
    pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, top ? "╭─" : "╰─", "+-"));
    pen_write_right(&pen, STYLE_FAINT, pen_glyph(&pen, top ? "─╮" : "─╯", "-+"));
    if (more)
        pen_write_right(&pen, STYLE_FAINT,
                        pen_glyph(&pen, top ? " ▲ more " : " ▼ more ", " more "));
    pen_write(&pen, STYLE_STRONG, title);
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "─", "-"), pen_room(&pen));
}

static void draw_item(const struct dashboard *dashboard, const struct column *column,
                      struct pen pen, bool selected)
{
    const struct run_event *missing = column_missing_event(column, dashboard->live->run);
    bool on = is_on(dashboard, column);
    const char *mark = on ? "[x]" : "[ ]";
    if (dashboard->mode == MODE_SORT_MENU)
        mark = on ? pen_glyph(&pen, "(•)", "(*)") : "( )";
    char heading[NAME_SIZE];
    format_heading(heading, column, shown_amounts(dashboard), dashboard->view->options.grouping);
    pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "│", "|"));
    pen_write_right(&pen, STYLE_FAINT, pen_glyph(&pen, "│", "|"));
    enum style style = missing ? STYLE_FAINT : STYLE_PLAIN;
    pen_fill(&pen, selected ? STYLE_SELECTED : STYLE_PLAIN);
    pen_format(&pen, selected ? STYLE_SELECTED : style, " %s %-*s ", mark, NAME_WIDTH, heading);
    pen.end--;
    if (on && dashboard->mode == MODE_COLUMN_MENU && !layout_has(&dashboard->layout, column->name))
        pen_write_right(&pen, selected ? STYLE_SELECTED : STYLE_WARNING, " no room");
    pen_format(&pen, selected ? STYLE_SELECTED : STYLE_FAINT, "%s%s",
               missing ? "Not counted: " : "", missing ? missing->reason : column->help);
}

void menu_draw(struct dashboard *dashboard, struct box box)
{
    struct menu menu;
    list_items(dashboard, &menu);
    mouse_offer(dashboard, (struct box){0, 0, box.y + box.height, COLS}, on_outside, 0);
    box.width = MIN(box.width, (int)MENU_WIDTH);
    box.x = (COLS - box.width) / 2;
    int page = dashboard->page = MAX(MIN(box.height - 2, menu.length), 1);
    int *top = &dashboard->menu_top;
    *top = MAX(MIN(MIN(*top, dashboard->menu_cursor), menu.length - page),
               dashboard->menu_cursor + 1 - page);
    *top = MAX(*top, 0);

    struct terminal *terminal = &dashboard->terminal;
    draw_edge(pen_in(terminal, box, 0), true,
              dashboard->mode == MODE_SORT_MENU ? " Sort by " : " Columns ", *top > 0);
    for (int i = *top; i < MIN(*top + page, menu.length); i++)
        draw_item(dashboard, menu.items[i], pen_in(terminal, box, 1 + i - *top),
                  i == dashboard->menu_cursor);
    draw_edge(pen_in(terminal, box, page + 1), false, "", *top + page < menu.length);
    mouse_offer(dashboard, (struct box){box.y + 1, box.x, page, box.width}, on_item, *top);
}
