#include "app/cli/manual_tables.h"

#include "app/cli/command_table.h"
#include "app/cli/options.h"
#include "config/config.h"
#include "event/generic_events.h"
#include "tui/dashboard.h"
#include "util/text.h"
#include "view/function_columns.h"

struct table {
    struct buffer *out;
    const char *name;
};

static void add_row(void *context, const char *term, const char *meaning)
{
    const struct table *table = context;
    buffer_format(table->out, "%s\t%s\t%s\n", table->name, term, meaning);
}

static void add_event(void *table, const char *name, const char *source, const char *help)
{
    (void)source;
    add_row(table, name, help);
}

static void add_option(struct table *table, enum option_id id)
{
    const struct option_spec *spec = &option_table[id];
    char term[NAME_SIZE] = "";
    struct buffer meaning = {0};
    if (spec->heading)
        add_row(table, "", spec->heading);
    if (spec->letter)
        text_format(term, sizeof term, "-%c, ", spec->letter);
    text_append(term, sizeof term, "--%s%s%s", spec->name, spec->argument ? " " : "",
                spec->argument ? spec->argument : "");
    options_describe(&meaning, command_table[0], id);
    const char *joint = ". For ";
    for (size_t i = 0; command_table[i]; i++) {
        if (!command_accepts(command_table[i], id))
            continue;
        buffer_format(&meaning, "%s%s", joint, i ? command_table[i]->name : "pmctop");
        joint = ", ";
    }
    add_row(table, term, meaning.data);
    buffer_free(&meaning);
}

static void add_sections(struct table table, const struct config *config, enum section_kind kind,
                         enum config_key definition)
{
    const struct section *section;
    for (size_t i = 0; (section = config_at(config, kind, i)); i++) {
        char meaning[2 * NOTICE_SIZE];
        text_format(meaning, sizeof meaning, "%s: %s", section_text(section, CONFIG_HELP),
                    section_text(section, definition));
        add_row(&table, section->name, meaning);
    }
}

bool manual_tables_write(struct buffer *out, struct error *error)
{
    struct config config = {0};
    if (!config_load(&config, "/dev/null", error)) {
        config_free(&config);
        return false;
    }
    for (size_t i = 0; command_table[i]; i++)
        buffer_format(out, "commands\tpmctop %s%s[OPTIONS] %s\t%s\n", command_table[i]->name,
                      i ? " " : "", command_table[i]->usage, command_table[i]->summary);
    for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++)
        add_option(&(struct table){out, "options"}, id);
    dashboard_list_keys(add_row, &(struct table){out, "keys"});
    for (size_t i = 0; column_builtin(i); i++)
        add_row(&(struct table){out, "columns"}, column_builtin(i)->name, column_builtin(i)->help);
    add_sections((struct table){out, "columns"}, &config, SECTION_FORMULA, CONFIG_VALUE);
    const struct column *column;
    for (size_t i = 0; (column = function_column_at(i)); i++)
        add_row(&(struct table){out, "function_columns"}, column->name, column->help);
    add_sections((struct table){out, "screens"}, &config, SECTION_SCREEN, CONFIG_COLUMNS);
    generic_list(&(struct lister){add_event, &(struct table){out, "events"}});
    schema_list_keys(add_row, &(struct table){out, "settings"});
    config_free(&config);
    return true;
}
