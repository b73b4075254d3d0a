#include "view/saved_view.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "config/interval.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/user_text_file.h"

static bool find_grouping(const char *name, enum grouping *grouping, struct error *error)
{
    for (*grouping = 0; *grouping < GROUPINGS; ++*grouping)
        if (strcmp(name, grouping_name(*grouping)) == 0 && !grouping_is_functions(*grouping))
            return true;
    return error_fail(error, "it groups by '%s'", name);
}

/* Keys that a later version may add are ignored. */
static bool unpack(struct saved_view *saved, const struct column_registry *registry,
                   struct error *error)
{
    json_error_t fault;
    const char *grouping;
    int flags[3];
    if (json_unpack_ex(saved->root, &fault, 0, "{s?s s?s s?s s:s s:s s:b s:b s:b s:{}}", "screen",
                       &saved->screen, "columns", &saved->columns, "delay", &saved->delay,
                       "group_by", &grouping, "filter", &saved->filter, "tree", &flags[0],
                       "cmdline", &flags[1], "idle", &flags[2], "screens") != 0)
        return error_fail(error, "%s", fault.text);
    saved->tree = flags[0];
    saved->cmdline = flags[1];
    saved->idle = flags[2];
    if (saved->columns && !saved->columns[strspn(saved->columns, "+" COLUMN_SEPARATORS)])
        return error_fail(error, "it has no columns");
    return find_grouping(grouping, &saved->grouping, error) &&
           (!saved->delay || interval_parse(saved->delay, &(int64_t){0}, error)) &&
           (!saved->screen || registry_screen(registry, saved->screen, error)) &&
           (!saved->columns || config_check_columns(registry, saved->columns, error));
}

bool saved_view_read(struct saved_view *saved, const char *path,
                     const struct column_registry *registry, struct error *error)
{
    struct buffer text = {0};
    json_error_t fault;
    bool ok = user_text_file_read(path, CONFIG_BYTES_MAX, &text, error) &&
              ((saved->root = json_loadb(text.data, text.length, 0, &fault)) ||
               error_fail(error, "line %d: %s", fault.line, fault.text)) &&
              unpack(saved, registry, error);
    buffer_free(&text);
    if (!ok)
        saved_view_free(saved);
    return ok;
}

static int find_column(const struct view *view, const json_t *name)
{
    return json_is_string(name) ? columns_find(&view->available, json_string_value(name)) : -1;
}

static struct screen_changes read_changes(const struct view *view, const json_t *saved)
{
    const json_t *added = json_object_get(saved, "added");
    const json_t *removed = json_object_get(saved, "removed");
    struct screen_changes changes = {.sort = find_column(view, json_object_get(saved, "sort"))};
    changes.has_sort =
        changes.sort >= 0 && view->available.items[changes.sort].kind != COLUMN_HISTORY;
    changes.reverse = changes.has_sort && json_is_true(json_object_get(saved, "reverse"));
    for (size_t i = 0; i < MIN(json_array_size(added), (size_t)COLUMNS_MAX); i++) {
        const json_t *item = json_array_get(added, i);
        int index = find_column(view, json_object_get(item, "column"));
        uint8_t position = (uint8_t)json_integer_value(json_object_get(item, "position"));
        if (index >= 0)
            changes.added[changes.added_count++] = (struct added_column){(uint8_t)index, position};
    }
    for (size_t i = 0; i < json_array_size(removed); i++) {
        int index = find_column(view, json_array_get(removed, i));
        if (index >= 0)
            changes.removed[index] = true;
    }
    return changes;
}

void saved_view_give_changes(const struct saved_view *saved, struct view *view)
{
    const json_t *screens = json_object_get(saved->root, "screens");
    for (struct screen *screen = view->screens; screen < view->screens + view->screen_count;
         screen++)
        /* The changes of an earlier --columns are not meant for another list. */
        if (strcmp(screen->name, SCREEN_CUSTOM) != 0 || view->options.columns == saved->columns)
            screen->changes = read_changes(view, json_object_get(screens, screen->name));
}

static void add_column(struct view *view, const json_t *name,
                       const struct column_registry *registry)
{
    struct column column;
    if (json_is_string(name) &&
        registry_find(registry, json_string_value(name), &column, &(struct error){0}))
        columns_insert(&view->columns, &column, PLACE_AT_END);
}

void saved_view_add_columns(const struct saved_view *saved, struct view *view,
                            const struct column_registry *registry)
{
    const char *screen = view->options.screen ? view->options.screen : SCREEN_CUSTOM;
    const json_t *changes = json_object_get(json_object_get(saved->root, "screens"), screen);
    const json_t *added = json_object_get(changes, "added");
    for (size_t i = 0; i < json_array_size(added); i++)
        add_column(view, json_object_get(json_array_get(added, i), "column"), registry);
    add_column(view, json_object_get(changes, "sort"), registry);
    if (filter_is_empty(view->options.filter))
        text_copy(view->options.filter, FILTER_SIZE, saved->filter);
    view_add_filter_columns(view, registry);
}

static json_t *pack_changes(const struct view *view, const struct screen_changes *changes,
                            const json_t *earlier)
{
    const struct column *columns = view->available.items;
    const json_t *added_earlier = json_object_get(earlier, "added");
    json_t *added = json_array();
    json_t *removed = json_array();
    for (size_t i = 0; i < json_array_size(added_earlier); i++)
        if (find_column(view, json_object_get(json_array_get(added_earlier, i), "column")) < 0)
            json_array_append(added, json_array_get(added_earlier, i));
    for (size_t i = 0; i < changes->added_count; i++)
        json_array_append_new(added, json_pack("{s:s s:i}", "column",
                                               columns[changes->added[i].index].name, "position",
                                               changes->added[i].position));
    for (size_t i = 0; i < view->available.length; i++)
        if (changes->removed[i])
            json_array_append_new(removed, json_string(columns[i].name));
    return json_pack("{s:o s:o s:s* s:b}", "added", added, "removed", removed, "sort",
                     changes->has_sort ? columns[changes->sort].name : NULL, "reverse",
                     changes->reverse);
}

/* JSON has only valid UTF-8, and a filter has whatever was typed. */
static json_t *pack_text(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_string("");
}

void saved_view_format(struct buffer *out, const struct saved_view *earlier, struct view *view,
                       const struct view_options *table, int64_t interval)
{
    char delay[NAME_SIZE];
    json_t *screens =
        earlier->root ? json_copy(json_object_get(earlier->root, "screens")) : json_object();
    view_note_changes(view);
    for (struct screen *screen = view->screens; screen < view->screens + view->screen_count;
         screen++)
        if (screen->changes.was_shown)
            json_object_set_new(
                screens, screen->name,
                pack_changes(view, &screen->changes, json_object_get(screens, screen->name)));
    bool is_custom = view->screen == 0 && view->options.columns && *view->options.columns != '+';
    /* To start with functions would sample the machine unasked. */
    enum grouping grouping =
        grouping_is_functions(table->grouping) ? GROUP_PROCESS : table->grouping;
    text_format(delay, sizeof delay, "%.9g", clock_seconds(interval));
    json_t *root = json_pack(
        "{s:o s:s* s:s s:o s:b s:b s:b s:o}", is_custom ? "columns" : "screen",
        pack_text(is_custom ? view->options.columns : view->screens[view->screen].name), "delay",
        interval ? delay : earlier->delay, "group_by", grouping_name(grouping), "filter",
        pack_text(grouping == table->grouping ? table->filter : ""), "tree", table->tree, "cmdline",
        view->options.cmdline, "idle", view->options.idle, "screens", screens);
    char *text = xnonnull(json_dumps(root, JSON_INDENT(2)));
    buffer_format(out, "%s\n", text);
    free(text);
    json_decref(root);
}

void saved_view_free(struct saved_view *saved)
{
    json_decref(saved->root);
    *saved = (struct saved_view){0};
}
