#include "app/cli/completion.h"

#include <pwd.h>
#include <string.h>

#include "app/cli/command_table.h"
#include "app/setup.h"
#include "event/generic_events.h"
#include "util/text.h"
#include "util/unicode.h"
#include "view/function_columns.h"

struct completion {
    struct buffer *out;
    const char *word;
    size_t prefix_length;   /* of the part of `word` before the name, as in "--columns=+ipc," */
    struct options options; /* only those that affect the candidates */
    bool offers_names;      /* offer the names of processes instead of their PIDs */
    struct procfs *proc;
};

/*
 * Offers a name that continues the word, keeping the spelling that was typed. A name with other
 * than safe characters is left out, because a shell would interpret those.
 */
static void offer(void *context, const char *name, const char *source, const char *help)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/";
    (void)source;
    const struct completion *completion = context;
    size_t typed = strlen(completion->word + completion->prefix_length);
    char start[SPEC_SIZE];
    text_copy(start, MIN(typed + 1, sizeof start), name);
    if (!*name || name[strspn(name, safe)] ||
        !name_equal(start, completion->word + completion->prefix_length))
        return;
    buffer_format(completion->out, "%s%s\t", completion->word, name + strlen(start));
    unicode_fit(completion->out, help ? help : "", 70, true);
    buffer_add(completion->out, "\n");
}

static void offer_sections(struct completion *completion, const struct config *config,
                           enum section_kind kind)
{
    const struct section *section;
    for (size_t i = 0; (section = config_at(config, kind, i)); i++)
        offer(completion, section->name, NULL, section_text(section, CONFIG_HELP));
}

static void offer_names(struct completion *completion, enum option_id id)
{
    struct lister lister = {offer, completion};
    struct error ignored;
    struct setup *setup = setup_open(&completion->options, &ignored);
    if (!setup)
        return;
    if (id == OPTION_SCREEN) {
        offer_sections(completion, &setup->config, SECTION_SCREEN);
    } else if (id == OPTION_EVENTS || id == OPTION_PROFILE_EVENT) {
        resolve_list(&setup->resolver,
                     strncasecmp(completion->word + completion->prefix_length, "papi", 4) == 0,
                     &lister, &(struct error){0});
    } else if (grouping_is_functions(completion->options.view.grouping)) {
        const struct column *column;
        for (size_t i = 0; (column = function_column_at(i)); i++)
            if (id != OPTION_SORT || column->kind != COLUMN_HISTORY)
                offer(completion, column->name, NULL, column->help);
    } else {
        for (size_t i = 0; column_builtin(i); i++)
            if (id != OPTION_SORT || column_builtin(i)->kind != COLUMN_HISTORY)
                offer(completion, column_builtin(i)->name, NULL, column_builtin(i)->help);
        offer_sections(completion, &setup->config, SECTION_FORMULA);
        offer_sections(completion, &setup->config, SECTION_EVENT);
        generic_list(&lister);
    }
    setup_close(setup);
}

static void offer_process(pid_t pid, void *context)
{
    struct completion *completion = context;
    struct procfs_stat stat;
    char number[16];
    text_format(number, sizeof number, "%d", pid);
    if (procfs_read_stat(completion->proc, pid, 0, &stat) && !stat.kernel_thread)
        offer(completion, completion->offers_names ? stat.name : number, NULL,
              completion->offers_names ? "" : stat.name);
}

static void offer_values(struct completion *completion, enum option_id id)
{
    struct error ignored;
    const struct option_spec *spec = &option_table[id];
    const char *rest = completion->word + completion->prefix_length;
    bool is_list = strcmp(spec->argument, "LIST") == 0;
    for (const char *at = rest; is_list && *at; at++)
        if (*at == ',' || *at == '=' || (*at == '+' && at == rest))
            completion->prefix_length = (size_t)(at + 1 - completion->word);
    buffer_add(completion->out, strcmp(spec->argument, "FILE") == 0 ? "files\n" : "words\n");
    const char *choice;
    for (size_t i = 0; (choice = options_allowed_choice(&completion->options, id, i)); i++)
        offer(completion, choice, NULL, "");
    if (id == OPTION_SCREEN || id == OPTION_EVENTS || id == OPTION_SORT || id == OPTION_COLUMNS ||
        id == OPTION_PROFILE_EVENT)
        offer_names(completion, id);
    for (const struct passwd *user; id == OPTION_USER && (user = getpwent());)
        offer(completion, user->pw_name, NULL, "");
    completion->offers_names = id == OPTION_NAME;
    if ((id == OPTION_PID || id == OPTION_NAME) &&
        (completion->proc = procfs_open("/proc", &ignored))) {
        procfs_list(completion->proc, 0, offer_process, completion);
        procfs_close(completion->proc);
    }
}

static void offer_options(struct completion *completion, bool is_first_word)
{
    const struct command *command = completion->options.command;
    buffer_add(completion->out, "words\n");
    for (size_t i = 1; is_first_word && command_table[i]; i++)
        offer(completion, command_table[i]->name, NULL, command_table[i]->summary);
    if (is_first_word && !*completion->word)
        return;
    for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++) {
        char name[NAME_SIZE];
        struct buffer help = {0};
        text_format(name, sizeof name, "--%s", option_table[id].name);
        options_describe(&help, command, id);
        if (command_accepts(command, id))
            offer(completion, name, NULL, help.data);
        buffer_free(&help);
    }
}

/* Returns the option in `word` whose value follows an '=' or is the next word, if there is one. */
static enum option_id find_option_with_value(const char *word)
{
    size_t length = strcspn(word, "=");
    if (word[0] != '-' || length < 2)
        return OPTION_NONE;
    for (enum option_id id = OPTION_FIRST; word[1] == '-' && id < OPTION_COUNT; id++)
        if (option_table[id].argument && strlen(option_table[id].name) == length - 2 &&
            strncmp(word + 2, option_table[id].name, length - 2) == 0)
            return id;
    /* Among several letters, the first that needs a value takes the rest of the word, if any. */
    for (const char *letter = word + 1; word[1] != '-' && *letter; letter++)
        for (enum option_id id = OPTION_FIRST; id < OPTION_COUNT; id++)
            if (option_table[id].argument && option_table[id].letter == *letter)
                return letter[1] ? OPTION_NONE : id;
    return OPTION_NONE;
}

/* `pending` is the option that has `word` as its value, if there is one. */
static void apply_earlier_word(struct options *options, enum option_id pending, const char *word)
{
    if (pending == OPTION_CONFIG)
        options->config = word;
    else if (pending == OPTION_EVENTS_DB)
        options->events_db = word;
    else if ((pending == OPTION_GROUP_BY && strcmp(word, "function") == 0) ||
             strcmp(word, "--group-by=function") == 0)
        options->view.grouping = GROUP_FUNCTION;
    else if (!pending && strcmp(word, "--diff") == 0)
        options->diff = true;
    else if (!pending && strcmp(word, "--plan") == 0)
        options->info = OPTION_PLAN;
}

void completion_write(struct buffer *out, char **words, size_t length)
{
    const struct command *command = command_table_find(length > 1 ? words[0] : "");
    struct completion completion = {out, .word = length ? words[length - 1] : ""};
    options_init(&completion.options, command);
    enum option_id pending = OPTION_NONE;
    for (size_t i = 0; i + 1 < length; i++) {
        if (!pending && strcmp(words[i], "--") == 0 && command->takes_workload) {
            buffer_format(out, "command %zu\n", i + 2);
            return;
        }
        apply_earlier_word(&completion.options, pending, words[i]);
        pending = pending || strchr(words[i], '=') ? OPTION_NONE : find_option_with_value(words[i]);
    }
    if (!pending && strchr(completion.word, '=') &&
        (pending = find_option_with_value(completion.word)))
        completion.prefix_length = strcspn(completion.word, "=") + 1;
    if (pending)
        offer_values(&completion, pending);
    else if (completion.word[0] != '-' &&
             (command_needs_file(command) || command->operand == OPERAND_COMMAND))
        buffer_add(out, "files\n");
    else if (completion.word[0] != '-' && command->operand == OPERAND_EVENT)
        offer_values(&completion, OPTION_EVENTS);
    else
        offer_options(&completion, length <= 1);
}
