#include "app/cli/help.h"

#include <limits.h>

#include "event/generic_events.h"
#include "util/text.h"
#include "util/unicode.h"

static void add_usage(struct buffer *out, enum verb verb, bool first)
{
    const struct subcommand *subcommand = subcommand_at(verb);
    char form[NAME_SIZE];
    text_format(form, sizeof form, "%s%s%s", subcommand->name, *subcommand->name ? " " : "",
                subcommand->operands);
    buffer_format(out, "%-6s pmctop %-28s %s\n", first ? "Usage:" : "", form, subcommand->help);
}

/* Where a subcommand takes only some of an option's values, those stand in for its help. */
static void add_help(struct buffer *out, const struct option_spec *spec, enum verb verb)
{
    const struct options options = {.verb = verb};
    char allowed[NOTICE_SIZE] = "";
    bool all = true;
    for (size_t i = 0; options_choice(spec->id, i); i++) {
        if (options_allow_choice(&options, spec->id, i))
            text_append(allowed, sizeof allowed, "%s%s", *allowed ? ", " : "",
                        options_choice(spec->id, i));
        else
            all = false;
    }
    buffer_format(out, "%s%s\n", all ? "" : "One of ", all ? spec->help : allowed);
}

/* By itself, pmctop lists those of all its subcommands. */
static void add_options(struct buffer *out, enum verb verb)
{
    const struct option_spec *spec;
    const char *heading = NULL;
    for (size_t i = 0; (spec = option_at(i)); i++) {
        heading = spec->id ? heading : spec->help;
        if (!spec->id || (verb != VERB_WATCH && !option_is_for(spec, verb)))
            continue;
        char letter[4] = "";
        char name[NAME_SIZE];
        if (heading)
            buffer_format(out, "\n%s:\n", heading);
        heading = NULL;
        if (option_has_letter(spec))
            text_format(letter, sizeof letter, "-%c,", spec->id);
        text_format(name, sizeof name, "%s %s", spec->name, spec->argument ? spec->argument : "");
        buffer_format(out, "  %3s --%-19s ", letter, name);
        add_help(out, spec, verb);
    }
}

void info_help(struct buffer *out, enum verb verb)
{
    add_usage(out, verb, true);
    for (enum verb other = VERB_WATCH + 1; verb == VERB_WATCH && other < VERBS; other++)
        add_usage(out, other, false);
    if (verb == VERB_WATCH)
        buffer_add(out, "Show each process's IPC, cache misses and other performance counters.\n");
    add_options(out, verb);
    if (verb != VERB_WATCH)
        return;
    buffer_add(out, "\nExamples:\n"
                    "  pmctop -s ipc                    who runs at the poorest IPC\n"
                    "  pmctop -H --name postgres        the threads of one program\n"
                    "  pmctop --summary -- make         the counts of a command and its children\n"
                    "  pmctop --format json -n 10       ten intervals, for a script\n"
                    "\nIn a cell, - is unknown, ~ an estimate, > a part, and ! implausible.\n"
                    "In the dashboard, ? lists the keys.\n");
}

void info_version(struct buffer *out)
{
    buffer_add(out, "pmctop " PACKAGE_VERSION "\n");
}

static void add_item(void *out, const char *name, const char *source, const char *help)
{
    (void)source;
    buffer_format(out, "  %-26s ", name);
    unicode_fit(out, help, INT_MAX / 2, !unicode_locale());
    buffer_add(out, "\n");
}

/* Without a help of its own, a section is described by what it is. */
static void add_sections(struct buffer *out, const struct config *config, enum section_kind kind,
                         enum config_key key)
{
    const struct section *section;
    for (size_t i = 0; (section = config_at(config, kind, i)); i++)
        add_item(out, section->name, NULL,
                 section_text(section, section_text(section, CONFIG_HELP) ? CONFIG_HELP : key));
}

bool info_columns(struct buffer *out, struct setup *setup, const struct options *options,
                  struct error *error)
{
    (void)options;
    (void)error;
    const struct column *column;
    buffer_add(out, "Columns, for --columns and --sort:\n");
    for (size_t i = 0; (column = column_builtin(i)); i++)
        add_item(out, column->name, NULL, column->help);
    add_sections(out, &setup->config, SECTION_FORMULA, CONFIG_VALUE);
    buffer_add(out, "\nScreens, for -S:\n");
    add_sections(out, &setup->config, SECTION_SCREEN, CONFIG_COLUMNS);
    buffer_add(out, "\nEvents, for -e; each is also a column, in events per second. `pmctop "
                    "events` has more:\n");
    generic_list(&(struct lister){add_item, out});
    add_sections(out, &setup->config, SECTION_EVENT, CONFIG_USE);
    return true;
}
