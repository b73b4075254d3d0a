/* Takes the command line apart, and checks that its parts go together. */
#include "app/cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "app/message.h"
#include "collect/engine.h"
#include "config/interval.h"
#include "model/cumulative_counts.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"

static const struct option_spec *spec_with_id(int id)
{
    const struct option_spec *spec;
    for (size_t i = 0; (spec = option_at(i)) && spec->id != id;)
        i++;
    return spec;
}

/*
 * Checks a word that begins with "--". getopt would take any unambiguous start of a name, and a
 * script that relied on one would break when a later version adds an option.
 */
static bool check_long_option(const char *word, struct error *error)
{
    char name[NAME_SIZE];
    text_copy(name, MIN(sizeof name, strcspn(word, "=") + 1), word);
    struct nearest nearest = {.typed = name};
    const struct option_spec *spec;
    for (size_t i = 0; (spec = option_at(i)); i++) {
        char known[NAME_SIZE];
        if (!spec->id)
            continue;
        text_format(known, sizeof known, "--%s", spec->name);
        if (strcmp(known, name) == 0)
            return spec->argument || !strchr(word, '=') ||
                   error_usage(error, "%s takes no value", name);
        nearest_offer(&nearest, known);
    }
    return error_usage(error, "unknown option '%s'%s", name,
                       nearest_is_near(&nearest) ? nearest_advice(&nearest)
                                                 : "; --help lists them");
}

struct getopt_tables {
    char letters[2 * OPTIONS_MAX + 3];
    struct option longs[OPTIONS_MAX + 1];
};

static void make_getopt_tables(struct getopt_tables *tables)
{
    *tables = (struct getopt_tables){.letters = "+:"};
    struct option *next = tables->longs;
    const struct option_spec *spec;
    for (size_t i = 0; (spec = option_at(i)); i++) {
        if (spec->id)
            *next++ = (struct option){spec->name, spec->argument != NULL, NULL, spec->id};
        if (option_has_letter(spec))
            text_append(tables->letters, sizeof tables->letters, "%c%s", spec->id,
                        spec->argument ? ":" : "");
    }
}

static bool take_word(struct options *options, const char *word, struct error *error)
{
    const struct subcommand *subcommand = subcommand_at(options->verb);
    struct nearest nearest = {.typed = word};
    for (size_t i = 0; i < subcommand->most; i++) {
        if (!options->operands[i]) {
            options->operands[i] = word;
            return true;
        }
    }
    if (options->verb != VERB_WATCH)
        return error_usage(error, "unexpected '%s' after %s%s", word, subcommand->name,
                           options->verb == VERB_RECORD ? "; to count a command, put '--' before it"
                                                        : "");
    if (subcommand_named(word) != VERB_WATCH)
        return error_usage(error, "%s must come first, before the options", word);
    for (enum verb verb = VERB_WATCH + 1; verb < VERBS; verb++)
        nearest_offer(&nearest, subcommand_at(verb)->name);
    return error_usage(error, "unexpected '%s'%s%s to count a command, put '--' before it", word,
                       nearest_advice(&nearest), nearest_is_near(&nearest) ? " Or," : ";");
}

static bool refuse_option(enum verb verb, const struct option_spec *spec, struct error *error)
{
    if (verb == VERB_WATCH)
        return error_usage(error, "--%s is for pmctop %s", spec->name,
                           subcommand_at((enum verb)__builtin_ctz(spec->uses))->name);
    bool picks = (verb == VERB_REPLAY || verb == VERB_REPORT) && option_is_scope(spec);
    return error_usage(error, "%s does not take --%s%s", subcommand_at(verb)->name, spec->name,
                       picks ? "; -F picks rows by name, pid:N, user:U or cgroup:C" : "");
}

static bool take_given(struct options *options, struct given given, struct error *error)
{
    return options_take(options, given.spec->id, given.text, error) ||
           error_context(error, "--%s", given.spec->name);
}

/* These take one value, though a list would make sense. The last one counts. */
static void warn_if_replaced(struct options *options, struct given given)
{
    static const int ids[] = {
        OPTION_HOST, OPTION_LISTEN, OPTION_EVENTS_DB, OPTION_CONFIG, OPTION_RECORD, 'S', 's', 'g'};
    const char **last = &options->last_values[given.spec - option_at(0)];
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (given.spec->id == ids[i] && *last && given.text && strcmp(*last, given.text) != 0)
            message("--%s takes one value, so '%s' replaces '%s'", given.spec->name, given.text,
                    *last);
    *last = given.text;
}

static bool take_option(struct options *options, int id, struct error *error)
{
    if (id == '?')
        return error_usage(error, "unknown option '-%c'; --help lists them", optopt);
    const struct option_spec *spec = spec_with_id(id == ':' ? optopt : id);
    if (id == ':')
        return error_usage(error, "--%s needs a value: %s", spec->name, spec->argument);
    if (!option_is_for(spec, options->verb))
        return refuse_option(options->verb, spec, error);
    struct given given = {spec, spec->argument ? optarg : NULL};
    warn_if_replaced(options, given);
    if (!(spec->uses & FOR_THE_HOST))
        return take_given(options, given, error);
    if (options->for_the_host)
        options->for_the_host[options->for_the_host_count++] = given;
    return true;
}

static bool take_words(struct options *options, int argc, char **argv, struct error *error)
{
    struct getopt_tables tables;
    make_getopt_tables(&tables);
    optind += options->verb != VERB_WATCH;
    for (bool operands_only = false; optind < argc;) {
        const char *word = argv[optind];
        bool taken = true;
        if (!operands_only && strcmp(word, "--") == 0) {
            operands_only = true;
            optind++;
            if (subcommand_launches(options->verb)) {
                options->command = argv + optind;
                return true;
            }
        } else if (operands_only || word[0] != '-' || !word[1]) {
            taken = take_word(options, argv[optind++], error);
        } else {
            taken = (word[1] != '-' || check_long_option(word, error)) &&
                    take_option(options,
                                getopt_long(argc, argv, tables.letters, tables.longs, NULL), error);
        }
        if (!taken)
            return false;
    }
    return true;
}

static bool check_files(const struct options *options, struct error *error)
{
    const struct subcommand *subcommand = subcommand_at(options->verb);
    if (subcommand->least > 0 && !options->operands[0])
        return error_usage(error, "a file is missing: pmctop %s %s", subcommand->name,
                           options->diff ? "--diff BEFORE AFTER" : "FILE");
    if (options->diff != (options->operands[1] != NULL))
        return error_usage(error,
                           "two recordings are compared by: pmctop report --diff BEFORE AFTER");
    if (options->writer.keep && !options->writer.max_size)
        return error_usage(error, "--keep needs --max-size, which says when to rotate");
    if ((options->writer.max_size || options->writer.if_exists) && !options->record)
        return error_usage(error, "--max-size and --if-exists need --record FILE");
    if (!options->record || strcmp(options->record, "-") != 0)
        return true;
    if (options->verb == VERB_SERVE)
        return error_usage(error, "--record needs a file: serve does not write to standard output");
    if (options->writer.max_size)
        return error_usage(error, "--max-size: standard output cannot be rotated");
    return !options->batch || options->output ||
           error_usage(error,
                       "the recording takes standard output; send the text elsewhere with -o");
}

static bool check_grouping(const struct options *options, enum grouping grouping,
                           struct error *error)
{
    if (grouping_is_sums(grouping))
        return true;
    if (options->verb == VERB_SERVE)
        return error_usage(error, "--group-by: serve sums by command, user or cgroup");
    return !options->diff || grouping == GROUP_PROCESS ||
           error_usage(error, "--diff compares by command, user or cgroup");
}

static bool check_format(const struct options *options, const struct output_format *format,
                         struct error *error)
{
    bool is_page = options->verb == VERB_EVENTS || options->verb == VERB_DOCTOR ||
                   options->verb == VERB_REPORT || options->errand == ERRAND_PLAN;
    return !is_page || strcmp(format->name, "csv") != 0 ||
           error_usage(error, "--format: this output is a table or json");
}

bool options_allow_choice(const struct options *options, int id, size_t choice)
{
    struct error ignored;
    if (id == 'g')
        return check_grouping(options, (enum grouping)choice, &ignored);
    return id != OPTION_FORMAT || check_format(options, output_format_at(choice), &ignored);
}

static bool check(const struct options *options, struct error *error)
{
    if (options->command && !*options->command)
        return error_usage(error, "no command follows '--'");
    if (options->command && options->scope.pid_count > 0)
        return error_usage(error, "-p counts running processes and '--' a new one; give only one");
    if (options->host && (options->command || options->errand != ERRAND_NONE))
        return error_usage(error,
                           "--host only watches; for the rest, run pmctop there: ssh %s pmctop ...",
                           options->host);
    if (options->remote_pmctop && !options->host)
        return error_usage(error, "--remote-pmctop needs --host");
    return check_grouping(options, options->view.grouping, error) &&
           check_format(options, options->format, error) && check_files(options, error);
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){
        .verb = subcommand_named(argc > 1 ? argv[1] : ""),
        .words = argv,
        .program = argc > 0 ? argv[0] : "pmctop",
        .engine = engine_name(0),
        .interval = INTERVAL_DEFAULT,
        .history = HISTORY_DEFAULT,
        .for_the_host = xcalloc((size_t)argc + 1, sizeof *options->for_the_host),
        .max_groups = CUMULATIVE_GROUPS_DEFAULT,
        .view = {.min_cpu = 1, .ascii = !unicode_locale()},
        .format = output_format_at(0),
    };
    if (options->verb == VERB_SERVE)
        options->view.grouping = GROUP_COMMAND;
    if (!address_parse(&options->listen, LISTEN_DEFAULT, error) ||
        !take_words(options, argc, argv, error))
        return false;
    /* Only now is it known whether there is a command, on which the exit status depends. */
    if (!options->for_the_host)
        return error_no_memory(error);
    if (options->verb == VERB_RECORD)
        options->record = options->operands[0];
    /* Users, cgroups and CPUs are those of the machine that counts. */
    for (size_t i = 0; !options->host && i < options->for_the_host_count; i++)
        if (!take_given(options, options->for_the_host[i], error))
            return false;
    return options->errand == ERRAND_HELP || options->errand == ERRAND_VERSION ||
           check(options, error);
}

void options_free(struct options *options)
{
    scope_free(&options->scope);
    list_free(&options->event_lists);
    buffer_free(&options->columns);
    free(options->for_the_host);
}
