#include "app/cli/help.h"

#include <string.h>

#include "app/cli/command_table.h"
#include "app/cli/options.h"
#include "util/text.h"

enum { LINE_WIDTH = 80, OPTION_INDENT = 28 };

/* Breaks the text at blanks. The caller has already filled `indent` columns of the first line. */
static void add_wrapped(struct buffer *out, const char *text, int indent)
{
    size_t width = (size_t)(LINE_WIDTH - indent);
    for (const char *blank; strlen(text) > width && (blank = memrchr(text, ' ', width + 1));) {
        buffer_format(out, "%.*s\n%*s", (int)(blank - text), text, indent, "");
        text = blank + 1;
    }
    buffer_format(out, "%s\n", text);
}

/* The help of the default command also lists the options of all subcommands. */
static void add_options(struct buffer *out, const struct command *command)
{
    const char *heading = NULL;
    for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_table[id];
        heading = spec->heading ? spec->heading : heading;
        if (*command->name && !command_accepts(command, id))
            continue;
        char letter[4] = "";
        char text[NOTICE_SIZE];
        if (heading)
            buffer_format(out, "\n%s:\n", heading);
        heading = NULL;
        if (spec->letter)
            text_format(letter, sizeof letter, "-%c,", spec->letter);
        text_format(text, sizeof text, "  %3s --%s %s", letter, spec->name,
                    spec->argument ? spec->argument : "");
        buffer_format(out, "%-*s", OPTION_INDENT, text);
        struct buffer help = {0};
        options_describe(&help, command, id);
        add_wrapped(out, help.data, OPTION_INDENT);
        buffer_free(&help);
    }
}

void help_write(struct buffer *out, const struct command *command)
{
    bool is_default = !*command->name;
    buffer_format(out, "Usage: pmctop %s%s[OPTIONS]%s%s\n%s\n", command->name,
                  is_default ? "" : " ", *command->usage ? " " : "", command->usage,
                  is_default ? "       pmctop SUBCOMMAND [OPTIONS] ...\n" : "");
    add_wrapped(out, command->description, 0);
    if (is_default) {
        buffer_add(out, "\nSubcommands:\n");
        for (size_t i = 1; command_table[i]; i++)
            buffer_format(out, "  %-9s %s\n", command_table[i]->name, command_table[i]->summary);
        buffer_add(out,
                   "\nRun 'pmctop SUBCOMMAND --help' to see which options a subcommand accepts.\n");
    }
    add_options(out, command);
    buffer_format(out, "\nExamples:\n%s", command->examples);
    if (is_default)
        buffer_add(out, "\nMarks in the table:\n"
                        "  -    The value is unknown\n"
                        "  ~    The value is an estimate\n"
                        "  >    The true value is at least this much\n"
                        "  !    The value is implausible, so do not rely on it\n");
}
