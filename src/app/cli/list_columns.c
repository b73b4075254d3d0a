#include "app/cli/list_columns.h"

#include <limits.h>

#include "event/generic_events.h"
#include "util/unicode.h"
#include "view/function_columns.h"

static void add_item(void *out, const char *name, const char *source, const char *help)
{
    (void)source;
    buffer_format(out, "  %-26s ", name);
    unicode_fit(out, help, INT_MAX / 2, !unicode_locale());
    buffer_add(out, "\n");
}

/* A section that has no help is described by its definition, which is the value of `key`. */
static void add_sections(struct buffer *out, const struct config *config, enum section_kind kind,
                         enum config_key key)
{
    const struct section *section;
    for (size_t i = 0; (section = config_at(config, kind, i)); i++)
        add_item(out, section->name, NULL,
                 section_text(section, section_text(section, CONFIG_HELP) ? CONFIG_HELP : key));
}

void list_columns(struct buffer *out, const struct config *config)
{
    const struct column *column;
    buffer_add(out, "Columns, for --columns and --sort:\n");
    for (size_t i = 0; (column = column_builtin(i)); i++)
        add_item(out, column->name, NULL, column->help);
    add_sections(out, config, SECTION_FORMULA, CONFIG_VALUE);
    buffer_add(out, "\nColumns of -g function:\n");
    for (size_t i = 0; (column = function_column_at(i)); i++)
        add_item(out, column->name, NULL, column->help);
    buffer_add(out, "\nScreens, for -S:\n");
    add_sections(out, config, SECTION_SCREEN, CONFIG_COLUMNS);
    buffer_add(out,
               "\nEvents, for -e. Each event is also a column, which shows the rate per second.\n"
               "'pmctop events' lists more events:\n");
    generic_list(&(struct lister){add_item, out});
    add_sections(out, config, SECTION_EVENT, CONFIG_USE);
}
