#include "app/cli/completion.h"

#include <pwd.h>
#include <string.h>

#include "app/setup.h"
#include "event/generic_events.h"
#include "util/text.h"
#include "util/unicode.h"

struct completion {
    struct buffer *out;
    const char *word;
    size_t kept; /* bytes at its start, which every candidate has too: "--columns=+ipc," */
    struct options options; /* as far as the words before bear on what is offered */
    bool names;             /* of processes, in place of their PIDs */
    struct procfs *proc;
};

/* It is offered as it is being spelled. A shell would act on any other character. */
static void offer(void *context, const char *name, const char *source, const char *help)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/";
    (void)source;
    const struct completion *completion = context;
    size_t typed = strlen(completion->word + completion->kept);
    char start[SPEC_SIZE];
    text_copy(start, MIN(typed + 1, sizeof start), name);
    if (!*name || name[strspn(name, safe)] ||
        !name_equal(start, completion->word + completion->kept))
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

static void offer_names(struct completion *completion, int id)
{
    struct lister lister = {offer, completion};
    struct error ignored;
    struct setup *setup = setup_open(&completion->options, &ignored);
    if (!setup)
        return;
    if (id == 'S') {
        offer_sections(completion, &setup->config, SECTION_SCREEN);
    } else if (id == 'e') {
        resolve_list(&setup->resolver,
                     strncasecmp(completion->word + completion->kept, "papi", 4) == 0, &lister,
                     &(struct error){0});
    } else {
        for (size_t i = 0; column_builtin(i); i++)
            if (id != 's' || column_builtin(i)->kind != COLUMN_HISTORY)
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
        offer(completion, completion->names ? stat.name : number, NULL,
              completion->names ? "" : stat.name);
}

static void offer_values(struct completion *completion, const struct option_spec *spec)
{
    struct error ignored;
    int id = spec->id;
    const char *rest = completion->word + completion->kept;
    bool is_list = strcmp(spec->argument, "LIST") == 0;
    for (const char *at = rest; is_list && *at; at++)
        if (*at == ',' || *at == '=' || (*at == '+' && at == rest))
            completion->kept = (size_t)(at + 1 - completion->word);
    buffer_add(completion->out, strcmp(spec->argument, "FILE") == 0 ? "files\n" : "words\n");
    for (size_t i = 0; options_choice(id, i); i++)
        if (options_allow_choice(&completion->options, id, i))
            offer(completion, options_choice(id, i), NULL, "");
    if (id == 'S' || id == 'e' || id == 's' || id == OPTION_COLUMNS)
        offer_names(completion, id);
    for (const struct passwd *user; id == 'u' && (user = getpwent());)
        offer(completion, user->pw_name, NULL, "");
    completion->names = id == OPTION_NAME;
    if ((id == 'p' || id == OPTION_NAME) && (completion->proc = procfs_open("/proc", &ignored))) {
        procfs_list(completion->proc, 0, offer_process, completion);
        procfs_close(completion->proc);
    }
}

static void offer_options(struct completion *completion, enum verb verb, bool first)
{
    const struct option_spec *spec;
    buffer_add(completion->out, "words\n");
    for (enum verb other = VERB_WATCH + 1; first && other < VERBS; other++)
        offer(completion, subcommand_at(other)->name, NULL, subcommand_at(other)->help);
    for (size_t i = 0; (!first || *completion->word) && (spec = option_at(i)); i++) {
        char name[NAME_SIZE];
        if (!spec->id || !option_is_for(spec, verb))
            continue;
        text_format(name, sizeof name, "--%s", spec->name);
        offer(completion, name, NULL, spec->help);
    }
}

/* The option whose value is the next word, or that follows the '=' in this one. */
static const struct option_spec *takes_value(const char *word)
{
    const struct option_spec *spec;
    size_t length = strcspn(word, "=");
    if (word[0] != '-' || length < 2)
        return NULL;
    for (size_t i = 0; word[1] == '-' && (spec = option_at(i)); i++)
        if (spec->argument && strlen(spec->name) == length - 2 &&
            strncmp(word + 2, spec->name, length - 2) == 0)
            return spec;
    /* Of several letters, the first that takes a value takes any rest of the word. */
    for (const char *letter = word + 1; word[1] != '-' && *letter; letter++)
        for (size_t i = 0; (spec = option_at(i)); i++)
            if (spec->argument && spec->id == *letter)
                return letter[1] ? NULL : spec;
    return NULL;
}

/* `pending` is the option whose value the word is, or NULL. */
static void take_note(struct options *options, const struct option_spec *pending, const char *word)
{
    if (pending && pending->id == OPTION_CONFIG)
        options->config = word;
    else if (pending && pending->id == OPTION_EVENTS_DB)
        options->events_db = word;
    else if (!pending && strcmp(word, "--diff") == 0)
        options->diff = true;
    else if (!pending && strcmp(word, "--plan") == 0)
        options->errand = ERRAND_PLAN;
}

void completion_write(struct buffer *out, char **words, size_t length)
{
    enum verb verb = length > 1 ? subcommand_named(words[0]) : VERB_WATCH;
    struct completion completion = {out, .word = length ? words[length - 1] : "",
                                    .options = {verb, .engine = ""}};
    const struct option_spec *pending = NULL;
    for (size_t i = 0; i + 1 < length; i++) {
        if (!pending && strcmp(words[i], "--") == 0 && subcommand_launches(verb)) {
            buffer_format(out, "command %zu\n", i + 2);
            return;
        }
        take_note(&completion.options, pending, words[i]);
        pending = pending || strchr(words[i], '=') ? NULL : takes_value(words[i]);
    }
    if (!pending && strchr(completion.word, '=') && (pending = takes_value(completion.word)))
        completion.kept = strcspn(completion.word, "=") + 1;
    if (pending)
        offer_values(&completion, pending);
    else if (completion.word[0] != '-' && subcommand_at(verb)->least > 0)
        buffer_add(out, "files\n");
    else if (completion.word[0] != '-' && verb == VERB_EVENTS)
        offer_values(&completion, takes_value("-e"));
    else
        offer_options(&completion, verb, length <= 1);
}
