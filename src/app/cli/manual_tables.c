#include "app/cli/manual_tables.h"

#include <string.h>

#include "app/cli/option_table.h"
#include "config/config.h"
#include "event/generic_events.h"
#include "tui/dashboard.h"
#include "util/text.h"
#include "view/column.h"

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

static void add_option(struct buffer *out, const struct option_spec *spec)
{
    char term[NAME_SIZE] = "";
    char meaning[NOTICE_SIZE];
    if (option_has_letter(spec))
        text_format(term, sizeof term, "-%c, ", spec->id);
    if (spec->id)
        text_append(term, sizeof term, "--%s%s%s", spec->name, spec->argument ? " " : "",
                    spec->argument ? spec->argument : "");
    text_copy(meaning, sizeof meaning, spec->help);
    const char *joint = ". For ";
    for (enum verb verb = 0; verb < VERBS; verb++) {
        if (!option_is_for(spec, verb))
            continue;
        text_append(meaning, sizeof meaning, "%s%s", joint,
                    verb == VERB_WATCH ? "pmctop" : subcommand_at(verb)->name);
        joint = ", ";
    }
    add_row(&(struct table){out, "options"}, term, meaning);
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

void tables_write(struct buffer *out)
{
    struct config config = {0};
    struct error ignored;
    for (enum verb verb = 0; verb < VERBS; verb++) {
        const struct subcommand *subcommand = subcommand_at(verb);
        buffer_format(out, "commands\tpmctop %s%s[OPTIONS] %s\t%s\n", subcommand->name,
                      *subcommand->name ? " " : "", subcommand->operands, subcommand->help);
    }
    for (size_t i = 0; option_at(i); i++)
        add_option(out, option_at(i));
    dashboard_list_keys(add_row, &(struct table){out, "keys"});
    for (size_t i = 0; column_builtin(i); i++)
        add_row(&(struct table){out, "columns"}, column_builtin(i)->name, column_builtin(i)->help);
    out->failed |= !config_load(&config, "/dev/null", &ignored);
    add_sections((struct table){out, "columns"}, &config, SECTION_FORMULA, CONFIG_VALUE);
    add_sections((struct table){out, "screens"}, &config, SECTION_SCREEN, CONFIG_COLUMNS);
    generic_list(&(struct lister){add_event, &(struct table){out, "events"}});
    config_list_keys(add_row, &(struct table){out, "settings"});
    config_free(&config);
}
