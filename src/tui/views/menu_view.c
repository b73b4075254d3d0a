#include "tui/views/menu_view.h"

#include "tui/widgets/button.h"

enum { MENU_WIDTH = 86, NAME_WIDTH = 13 };

struct menu_items {
    int length;
    const struct column *columns[COLUMNS_MAX];
};

/* Metrics come first, then other numbers, then names and ids, and last what cannot be counted. */
static int rank_of(const struct context *context, const struct column *column)
{
    if (column_missing_event(column, context_run(context)))
        return 3;
    return column->kind == COLUMN_METRIC || column_is_topdown(column)
               ? 0
               : 1 + column_is_identity(column);
}

/* Also keeps the cursor within the list. */
static struct menu_items list_items(struct menu_view *menu)
{
    const struct view *settings = menu->view.context->settings;
    enum column_kind left_out = menu->sorts ? COLUMN_HISTORY : COLUMN_COMMAND;
    struct menu_items items = {0};
    for (int rank = 0; rank <= 3; rank++) {
        const struct column *column;
        for (size_t i = 0; (column = view_offered_column(settings, i)); i++) {
            if (column->kind != left_out && rank_of(menu->view.context, column) == rank &&
                column_suits(column, settings->options.grouping))
                items.columns[items.length++] = column;
        }
    }
    menu->cursor = MAX(MIN(menu->cursor, items.length - 1), 0);
    return items;
}

/* A column that does not fit the window stays ticked, unless it only served to fill spare width. */
static bool is_ticked(const struct menu_view *menu, const struct column *column)
{
    const struct view *settings = menu->view.context->settings;
    if (menu->sorts)
        return view_is_sorted_by(settings, column);
    const struct columns *columns = view_columns(settings);
    int at = columns_find(columns, column->name);
    return layout_has(&menu->table->layout, column->name) ||
           (at >= 0 && !columns->items[at].extra &&
            column_is_shown(&columns->items[at], settings->options.grouping));
}

void menu_view_open(struct menu_view *menu, bool sorts)
{
    menu->sorts = sorts;
    menu->cursor = menu->top = 0;
    struct menu_items items = list_items(menu);
    for (int i = 0; sorts && i < items.length; i++)
        if (is_ticked(menu, items.columns[i]))
            menu->cursor = i;
    view_stack_push(&menu->view);
}

static void choose(struct menu_view *menu)
{
    struct columns *columns = view_edit_columns(menu->view.context->settings);
    struct menu_items items = list_items(menu);
    if (items.length == 0)
        return;
    const struct column *column = items.columns[menu->cursor];
    if (menu->sorts) {
        table_view_sort_by(menu->table, column);
        view_stack_remove(&menu->view);
    } else if (!is_ticked(menu, column)) {
        columns_pick(columns, column);
    } else if (columns->length > 1) {
        columns_remove(columns, column->name);
    }
}

static void on_item(void *self, struct click click)
{
    struct menu_view *menu = self;
    menu->cursor = click.argument + click.y;
    if (view_stack_has(&menu->view))
        choose(menu);
}

static void on_outside(void *self, struct click click)
{
    (void)click;
    view_stack_remove(self);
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
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "─", "-"), pen_width(&pen));
}

static void draw_item(const struct menu_view *menu, const struct column *column, struct pen pen,
                      bool selected)
{
    const struct context *context = menu->view.context;
    const struct run_event *missing = column_missing_event(column, context_run(context));
    bool on = is_ticked(menu, column);
    const char *mark = on ? "[x]" : "[ ]";
    if (menu->sorts)
        mark = on ? pen_glyph(&pen, "(•)", "(*)") : "( )";
    char heading[NAME_SIZE];
    format_heading(heading, column, context_amounts(context), context->settings->options.grouping);
    pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "│", "|"));
    pen_write_right(&pen, STYLE_FAINT, pen_glyph(&pen, "│", "|"));
    enum style style = missing ? STYLE_FAINT : STYLE_PLAIN;
    pen_fill(&pen, selected ? STYLE_SELECTED : STYLE_PLAIN);
    pen_format(&pen, selected ? STYLE_SELECTED : style, " %s %-*s ", mark, NAME_WIDTH, heading);
    pen.end--;
    if (on && !menu->sorts && !layout_has(&menu->table->layout, column->name))
        pen_write_right(&pen, selected ? STYLE_SELECTED : STYLE_WARNING, " no room");
    pen_format(&pen, selected ? STYLE_SELECTED : STYLE_FAINT, "%s%s",
               missing ? "Not counted: " : "", missing ? missing->reason : column->help);
}

static void draw(void *self, struct box box)
{
    enum { HEIGHT_MIN = 12 };
    struct menu_view *menu = self;
    const struct context *context = menu->view.context;
    struct menu_items items = list_items(menu);
    /* If the table is tall enough, the menu covers only its rows, so the headings stay in sight. */
    struct box rows = menu->table->box;
    box_take_lines(&rows, 1);
    box = rows.height >= HEIGHT_MIN ? rows : box;
    click_map_add(context->clicks,
                  (struct click_area){{0, 0, box.y + box.height, COLS}, on_outside, menu, 0});
    box.width = MIN(box.width, (int)MENU_WIDTH);
    box.x = (COLS - box.width) / 2;
    int page = menu->view.stack->page = MAX(MIN(box.height - 2, items.length), 1);
    int top = MIN(MIN(menu->top, menu->cursor), items.length - page);
    top = menu->top = MAX(MAX(top, menu->cursor + 1 - page), 0);

    draw_edge(pen_in(context->terminal, box, 0), true, menu->sorts ? " Sort by " : " Columns ",
              top > 0);
    for (int i = top; i < MIN(top + page, items.length); i++)
        draw_item(menu, items.columns[i], pen_in(context->terminal, box, 1 + i - top),
                  i == menu->cursor);
    draw_edge(pen_in(context->terminal, box, page + 1), false, "", top + page < items.length);
    click_map_add(context->clicks,
                  (struct click_area){{box.y + 1, box.x, page, box.width}, on_item, menu, top});
}

static void draw_last_line(void *self, struct pen pen)
{
    const struct menu_view *menu = self;
    if (menu->sorts)
        button_draw(menu->view.context, &pen, "Enter", "Sort, or reverse", KEY_ENTER);
    else
        button_draw(menu->view.context, &pen, "Space", "Show or hide", ' ');
    button_draw(menu->view.context, &pen, "Esc", "Back", KEY_ESCAPE);
}

static void move_by(void *self, int rows)
{
    struct menu_view *menu = self;
    menu->cursor = MAX(MIN(menu->cursor + rows, (int)COLUMNS_MAX), 0);
}

static bool handle_key(void *self, int key)
{
    if (key_is_enter(key) || key == ' ')
        choose(self);
    else
        view_stack_remove(self);
    return true;
}

const struct view_ops menu_view_ops = {LEVEL_POPUP, .draw = draw, .draw_last_line = draw_last_line,
                                       .move_by = move_by, .key = handle_key};
