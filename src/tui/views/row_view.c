#include "tui/views/row_view.h"

#include <string.h>

#include "tui/views/tabs/tab_list.h"
#include "util/unicode.h"

/* A large window shows the first three tabs at once, as an overview. */
enum { OVERVIEW_TABS = 3, OVERVIEW_WIDTH = 160, OVERVIEW_HEIGHT = 39 };

bool row_view_shows_tab(const struct open_row *row, int tab)
{
    return row->drawn_tab >= 0 && (row->overview ? tab < OVERVIEW_TABS : tab == row->drawn_tab);
}

static void on_breadcrumb(void *self, struct click click)
{
    open_row_return_to(self, (size_t)click.argument);
}

/* A task can be renamed, so this gives the name that it had at the time that is shown. */
static void name_breadcrumb(char *text, const struct open_row *row, size_t depth)
{
    if (depth == 0) {
        text_copy(text, TARGET_NAME_SIZE, "All");
        return;
    }
    struct target target = row->path[depth - 1].target;
    struct entity *last = target_life(&target, context_model(row->view.context)).last;
    target.entity = last ? last : target.entity;
    open_row_format_name(text, &target);
}

/* If the whole path does not fit, its beginning is left out. */
static void draw_path(struct open_row *row, struct pen pen)
{
    char names[OPEN_DEPTH_MAX + 1][TARGET_NAME_SIZE];
    size_t first = row->depth + 1;
    for (int width = -1; first > 0; first--) {
        name_breadcrumb(names[first - 1], row, first - 1);
        width += unicode_width(names[first - 1], pen.terminal->ascii) + 3;
        if (width > pen_width(&pen) && first <= row->depth)
            break;
    }
    if (first > 0)
        pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "› ", "> "));
    for (size_t depth = first; depth < row->depth; depth++) {
        int from = pen.x;
        pen_write(&pen, STYLE_PLAIN, names[depth]);
        click_map_add(row->view.context->clicks,
                      (struct click_area){pen_span(&pen, from), on_breadcrumb, row, (int)depth});
        pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, " › ", " > "));
    }
    pen_write(&pen, STYLE_ACCENT, names[row->depth]);
    pen_rule(&pen);
}

/* With no row open, there are only the tabs of the profile. */
static int first_tab(const struct open_row *row)
{
    return row->depth > 0 ? TAB_CHARTS : TAB_FUNCTIONS;
}

/* `titled` has a bit for each tab that shows its title after its key. */
static int tab_bar_width(const struct open_row *row, int titled)
{
    int width = 1;
    for (int tab = first_tab(row); tab < TABS; tab++)
        width += (int)strlen(" 1 ") + (titled & 1 << tab ? (int)strlen(tab_at(tab)->title) + 1 : 0);
    return width;
}

/* If the whole path does not fit beside all titles, only the shown tab has its title. */
static int choose_titles(const struct open_row *row, int shown, const struct pen *line)
{
    char name[TARGET_NAME_SIZE];
    int room = pen_width(line) + 1;
    int titled = (1 << TABS) - 1;
    for (size_t depth = 0; depth <= row->depth; depth++) {
        name_breadcrumb(name, row, depth);
        room -= unicode_width(name, line->terminal->ascii) + 3;
    }
    return tab_bar_width(row, titled) > room ? 1 << shown : titled;
}

/* Takes the right end of the line, unless that would leave too little for the path. */
static void draw_tab_bar(const struct open_row *row, struct pen *line)
{
    enum { PATH_WIDTH_MIN = 20 };
    int shown = MAX(row->tab, first_tab(row));
    int titled = choose_titles(row, shown, line);
    int width = tab_bar_width(row, titled);
    if (titled == 1 << shown && pen_width(line) < width + PATH_WIDTH_MIN)
        return;
    struct pen pen = {line->terminal, line->y, line->end - width + 1, line->end};
    line->end -= width;
    for (int tab = first_tab(row); tab < TABS; tab++) {
        int from = pen.x;
        bool active = row->overview ? tab < OVERVIEW_TABS : tab == shown;
        pen_format(&pen, active ? STYLE_BADGE : STYLE_ACCENT, " %d ", tab + 1);
        if (titled & 1 << tab)
            pen_format(&pen, active ? STYLE_BADGE : STYLE_PLAIN, "%s ", tab_at(tab)->title);
        click_map_add(row->view.context->clicks,
                      (struct click_area){pen_span(&pen, from), .argument = '1' + tab});
    }
}

void row_view_draw_top(struct open_row *row, struct box *rest)
{
    const struct context *context = row->view.context;
    row->drawn_tab = context->result.snapshot ? row->tab : -1;
    row->overview = rest->width >= OVERVIEW_WIDTH && rest->height >= OVERVIEW_HEIGHT &&
                    row->depth > 0 && row->tab < OVERVIEW_TABS;
    struct pen pen = pen_in(context->terminal, box_take_lines(rest, rest->height > 2), 0);
    draw_tab_bar(row, &pen);
    draw_path(row, pen);
}

static void draw_panel(struct open_row *row, const struct tab *tab, struct box box)
{
    struct pen pen = pen_take_line(row->view.context->terminal, &box);
    pen_write(&pen, STYLE_STRONG, tab->title);
    pen_rule(&pen);
    tab->draw(row, box);
}

static void draw_overview(struct open_row *row, struct box *rest)
{
    enum { PANEL_HEIGHT = 20, PANEL_GAP = 4 };
    tab_at(0)->draw(row, box_take_lines(rest, MIN(rest->height - PANEL_HEIGHT - 11, 13) | 1));
    box_take_lines(rest, 1);
    struct box panels = box_take_lines(rest, PANEL_HEIGHT);
    box_take_lines(rest, 1);
    draw_panel(row, tab_at(1), box_take_cells(&panels, MIN(panels.width * 2 / 5, 90)));
    box_take_cells(&panels, PANEL_GAP);
    draw_panel(row, tab_at(2), panels);
}

static void draw_tab(struct open_row *row, struct box *rest)
{
    int height = tab_at(row->tab)->height(row, rest->height);
    bool leaves_table = row->lists_functions || height <= rest->height - TABLE_HEIGHT_MIN;
    tab_at(row->tab)->draw(row, box_take_lines(rest, leaves_table ? height : rest->height));
}

static void draw(void *self, struct box box)
{
    struct open_row *row = self;
    const struct context *context = row->view.context;
    row_view_draw_top(row, &box);
    if (context->result.snapshot)
        (row->overview ? draw_overview : draw_tab)(row, &box);
    table_view_draw_rows(row->table, box);
}

/* While there is a filter, Esc goes on to the table, which clears the filter. */
static bool handle_key(void *self, int key)
{
    struct open_row *row = self;
    if (key != KEY_ESCAPE || row->view.context->settings->options.filter[0])
        return false;
    open_row_return_to(row, row->depth - 1);
    return true;
}

const struct view_ops row_view_ops = {LEVEL_ROW, .opaque = true, .draw = draw, .key = handle_key};
