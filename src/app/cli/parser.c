#include "app/cli/parser.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "app/cli/command_table.h"
#include "app/message.h"
#include "util/alloc.h"
#include "util/text.h"

struct parser {
    struct options *options;
    const char *last_values[OPTION_COUNT];
    char getopt_letters[2 * OPTION_COUNT + 3];
    struct option getopt_longs[OPTION_COUNT];
};

/* The number that getopt returns for an option. */
static int getopt_code(enum option_id id)
{
    return option_table[id].letter ? option_table[id].letter : UCHAR_MAX + (int)id;
}

static void make_getopt_tables(struct parser *parser)
{
    text_copy(parser->getopt_letters, sizeof parser->getopt_letters, "+:");
    for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_table[id];
        parser->getopt_longs[id - OPTION_FIRST] =
            (struct option){spec->name, spec->argument != NULL, NULL, getopt_code(id)};
        if (spec->letter)
            text_append(parser->getopt_letters, sizeof parser->getopt_letters, "%c%s", spec->letter,
                        spec->argument ? ":" : "");
    }
}

/*
 * Checks a word that begins with "--". getopt would accept any unambiguous abbreviation, and a
 * script that relied on an abbreviation would break when a later version adds an option.
 */
static bool check_long_option(const char *word, struct error *error)
{
    char name[NAME_SIZE];
    text_copy(name, MIN(sizeof name, strcspn(word, "=") + 1), word);
    struct nearest nearest = {.typed = name};
    for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++) {
        char known[NAME_SIZE];
        text_format(known, sizeof known, "--%s", option_table[id].name);
        if (strcmp(known, name) == 0)
            return option_table[id].argument || !strchr(word, '=') ||
                   error_usage(error, "%s takes no value", name);
        nearest_offer(&nearest, known);
    }
    return error_usage(error, "unknown option '%s'%s", name,
                       nearest_is_near(&nearest) ? nearest_suggestion(&nearest)
                                                 : "; --help lists them");
}

static bool add_operand(struct options *options, const char *word, struct error *error)
{
    const struct command *command = options->command;
    struct nearest nearest = {.typed = word};
    for (size_t i = 0; i < command->max_operands; i++) {
        if (!options->operands[i]) {
            options->operands[i] = word;
            return true;
        }
    }
    if (command->operand == OPERAND_COMMAND)
        return error_usage(error, "too many commands: the limit is %d. Put each command in quotes",
                           OPERANDS_MAX);
    if (*command->name)
        return error_usage(error, "unexpected '%s' after %s%s", word, command->name,
                           command->takes_workload ? "; to count a command, put '--' before it"
                                                   : "");
    if (command_table_find(word) != command)
        return error_usage(error, "%s must come first, before the options", word);
    for (size_t i = 1; command_table[i]; i++)
        nearest_offer(&nearest, command_table[i]->name);
    return error_usage(error, "unexpected '%s'%s%s to count a command, put '--' before it", word,
                       nearest_suggestion(&nearest), nearest_is_near(&nearest) ? " Or," : ";");
}

static bool refuse_option(const struct command *command, enum option_id id, struct error *error)
{
    const struct option_spec *spec = &option_table[id];
    for (size_t i = 1; !*command->name && command_table[i]; i++)
        if (command_accepts(command_table[i], id))
            return error_usage(error, "--%s is for pmctop %s", spec->name, command_table[i]->name);
    bool filter_helps = command_reads_recording(command) && spec->flags & SCOPE_OPTION;
    return error_usage(error, "%s does not take --%s%s", command->name, spec->name,
                       filter_helps ? "; -F picks rows by name, pid:N, user:U or cgroup:C" : "");
}

/* `code` is the result of getopt. */
static bool add_option(struct parser *parser, int code, struct error *error)
{
    struct options *options = parser->options;
    if (code == '?')
        return error_usage(error, "unknown option '-%c'; --help lists them", optopt);
    enum option_id id = OPTION_FIRST;
    while (getopt_code(id) != (code == ':' ? optopt : code))
        id++;
    const struct option_spec *spec = &option_table[id];
    if (code == ':')
        return error_usage(error, "--%s needs a value: %s", spec->name, spec->argument);
    if (!command_accepts(options->command, id))
        return refuse_option(options->command, id, error);

    char *value = spec->argument ? optarg : NULL;
    const char *last = parser->last_values[id];
    if (spec->flags & SINGLE_OPTION && last && value && strcmp(last, value) != 0)
        message("--%s takes one value, so '%s' replaces '%s'", spec->name, value, last);
    parser->last_values[id] = value;
    options->given[id] = true;
    if (!(spec->flags & REMOTE_OPTION))
        return options_set(options, id, value, error);
    options->remote_options[options->remote_option_count++] = (struct remote_option){id, value};
    return true;
}

static bool parse_words(struct options *options, int argc, char **argv, struct error *error)
{
    struct parser parser = {.options = options};
    make_getopt_tables(&parser);
    optind += *options->command->name != '\0';
    for (bool operands_only = false; optind < argc;) {
        const char *word = argv[optind];
        bool ok = true;
        if (!operands_only && strcmp(word, "--") == 0) {
            operands_only = true;
            optind++;
            if (options->command->takes_workload) {
                options->workload = argv + optind;
                return true;
            }
        } else if (operands_only || word[0] != '-' || !word[1]) {
            ok = add_operand(options, argv[optind++], error);
        } else {
            ok = (word[1] != '-' || check_long_option(word, error)) &&
                 add_option(
                     &parser,
                     getopt_long(argc, argv, parser.getopt_letters, parser.getopt_longs, NULL),
                     error);
        }
        if (!ok)
            return false;
    }
    return true;
}

static bool check_files(const struct options *options, struct error *error)
{
    if (command_needs_file(options->command) && !options->operands[0])
        return error_usage(error, "a file is missing: pmctop %s %s", options->command->name,
                           options->diff ? "--diff BEFORE AFTER" : "FILE");
    if (options->command->operand == OPERAND_COMMAND && !options->operands[1])
        return error_usage(error, "it takes two commands or more: pmctop %s %s",
                           options->command->name, options->command->usage);
    if (command_reads_recording(options->command) &&
        options->diff != (options->operands[1] != NULL))
        return error_usage(error,
                           "two recordings are compared by: pmctop report --diff BEFORE AFTER");
    if (options->writer.keep && !options->writer.max_size)
        return error_usage(error, "--keep needs --max-size, which says when to rotate");
    if ((options->writer.max_size || options->writer.if_exists) && !options->record)
        return error_usage(error, "--max-size and --if-exists need --record FILE");
    if (!options_record_to_stdout(options))
        return true;
    if (options->writer.max_size)
        return error_usage(error, "--max-size: standard output cannot be rotated");
    return !options->batch || options->output ||
           error_usage(error,
                       "the recording takes standard output; send the text elsewhere with -o");
}

static bool check(const struct options *options, struct error *error)
{
    if (options->workload && !*options->workload)
        return error_usage(error, "no command follows '--'");
    if (options->workload && options->scope.pid_count > 0)
        return error_usage(error, "-p counts running processes and '--' a new one; give only one");
    if (options->host && (options->workload || options->info))
        return error_usage(error,
                           "--host only watches; for the rest, run pmctop there: ssh %s pmctop ...",
                           options->host);
    if (options->cpu_model && options->info != OPTION_PLAN && !options->command->print)
        return error_usage(error, "--cpu-model counts nothing; it needs --plan or `pmctop events`");
    if (options->remote_pmctop && !options->host)
        return error_usage(error, "--remote-pmctop needs --host");
    return options_check_for_command(options, error) && check_files(options, error);
}

bool parser_run(struct options *options, int argc, char **argv, struct error *error)
{
    options_init(options, command_table_find(argc > 1 ? argv[1] : ""));
    options->argv = argv;
    /* One more is for an interval that the command line does not give. */
    options->remote_options = xcalloc((size_t)argc + 1, sizeof *options->remote_options);
    if (!parse_words(options, argc, argv, error))
        return false;
    if (options->command->operand == OPERAND_OUTPUT_RECORDING)
        options->record = options->operands[0];
    if (options->format->write_profile) {
        options->view.totals = true;
        options->view.profile |= !command_reads_recording(options->command);
    }
    /* With --host, only the other machine can check the names of users, cgroups and CPUs. */
    for (size_t i = 0; !options->host && i < options->remote_option_count; i++)
        if (!options_set(options, options->remote_options[i].id, options->remote_options[i].value,
                         error))
            return false;
    return options->info == OPTION_HELP || options->info == OPTION_VERSION || check(options, error);
}

bool parser_expects_workload(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") == 0)
            return command_table_find(argv[1])->takes_workload;
    return false;
}
