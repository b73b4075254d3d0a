#include "config/schema.h"

#include <stdlib.h>
#include <string.h>

#include "util/name_match.h"
#include "util/text.h"

static const char *const kinds[SECTION_KINDS] = {"formula", "screen",      "event", "settings",
                                                 "program", "interpreter", "cpu"};

enum { KNOWN_SIZE = 256 };
enum type { TYPE_TEXT, TYPE_HEADING, TYPE_NUMBER, TYPE_CHOICE };
enum {
    FORMULA = 1 << SECTION_FORMULA,
    SCREEN = 1 << SECTION_SCREEN,
    EVENT = 1 << SECTION_EVENT,
    SETTINGS = 1 << SECTION_SETTINGS,
    INTERPRETER = 1 << SECTION_INTERPRETER,
    CPU = 1 << SECTION_CPU
};

/* clang-format off */
static const struct key {
    const char *name;
    unsigned kinds; /* a bit for each kind of section that has this key */
    bool required;
    enum type type;
    const char *choices;
    const char *help;
} keys[CONFIG_KEYS] = {
    [CONFIG_VALUE] = {"value", FORMULA, true, .help = "The formula"},
    [CONFIG_HEADING] = {"heading", FORMULA, false, TYPE_HEADING, .help = "Up to 24 characters of ASCII; by default the name"},
    [CONFIG_UNIT] = {"unit", FORMULA, false, TYPE_CHOICE, "number, ratio, percent, bytes, time", "How it reads; a time is in nanoseconds"},
    [CONFIG_HELP] = {"help", FORMULA | SCREEN | EVENT, .help = "What it is, for the help screen"},
    [CONFIG_BAD] = {"bad", FORMULA, .help = "What a bad value means"},
    [CONFIG_BAD_ABOVE] = {"bad_above", FORMULA, false, TYPE_NUMBER, .help = "A value above this is marked *"},
    [CONFIG_BAD_BELOW] = {"bad_below", FORMULA, false, TYPE_NUMBER, .help = "A value below this is marked *"},
    [CONFIG_IMPLAUSIBLE_ABOVE] = {"implausible_above", FORMULA, false, TYPE_NUMBER, .help = "A value above this is marked !"},
    [CONFIG_WORST] = {"worst", FORMULA, false, TYPE_CHOICE, "high, low", "Which end sorts first"},
    [CONFIG_PRIORITY] = {"priority", FORMULA, false, TYPE_NUMBER, .help = "From 0 to 80; a narrow window drops the lowest first"},
    [CONFIG_COLUMNS] = {"columns", SCREEN, true, .help = "Its columns, as for --columns"},
    [CONFIG_EXTRA] = {"extra", SCREEN, .help = "Columns for a dashboard with room to spare"},
    [CONFIG_SORT] = {"sort", SCREEN, .help = "It sorts by the first of these that can be counted"},
    [CONFIG_FALLBACK] = {"fallback", SCREEN, .help = "Columns to add if most of the screen's own cannot be counted"},
    [CONFIG_FALLBACK_HELP] = {"fallback_help", SCREEN, .help = "A sentence to show if the first of those can be counted"},
    [CONFIG_USE] = {"use", EVENT, true, .help = "Events with | between them; the first that this CPU has is counted"},
    [CONFIG_SCREEN] = {"screen", SETTINGS, .help = "The screen to start with"},
    [CONFIG_VIEW_COLUMNS] = {"columns", SETTINGS, .help = "As for --columns"},
    [CONFIG_VIEW_SORT] = {"sort", SETTINGS, .help = "As for --sort"},
    [CONFIG_REVERSE] = {"reverse", SETTINGS, false, TYPE_CHOICE, "yes, no", "Reverse the sort order"},
    [CONFIG_GROUP_BY] = {"group_by", SETTINGS, false, TYPE_CHOICE, "process, thread, command, program, user, cgroup, container, cpu", "As for --group-by"},
    [CONFIG_TREE] = {"tree", SETTINGS, false, TYPE_CHOICE, "yes, no", "Start the dashboard with the process tree"},
    [CONFIG_FILTER] = {"filter", SETTINGS, .help = "As for --filter"},
    [CONFIG_CMDLINE] = {"cmdline", SETTINGS, false, TYPE_CHOICE, "yes, no", "Show whole command lines"},
    [CONFIG_IDLE] = {"idle", SETTINGS, false, TYPE_CHOICE, "yes, no", "Also show processes that did not run"},
    [CONFIG_MIN_CPU] = {"min_cpu", SETTINGS, .help = "As for --min-cpu"},
    [CONFIG_LIMIT] = {"limit", SETTINGS, .help = "As for --limit"},
    [CONFIG_DELAY] = {"delay", SETTINGS, .help = "As for --delay"},
    [CONFIG_HISTORY] = {"history", SETTINGS, .help = "As for --history"},
    [CONFIG_COLOR] = {"color", SETTINGS, false, TYPE_CHOICE, "auto, always, never", "When to use colour"},
    [CONFIG_ASCII] = {"ascii", SETTINGS, false, TYPE_CHOICE, "yes, no", "Draw with ASCII characters only"},
    [CONFIG_MOUSE] = {"mouse", SETTINGS, false, TYPE_CHOICE, "yes, no", "Use the mouse"},
    [CONFIG_REGEX] = {"match", 1 << SECTION_PROGRAM, true, .help = "A process is called NAME if this extended regular expression is found in its command line"},
    [CONFIG_NAMES] = {"names", INTERPRETER, true, .help = "Shell patterns for the names of its executables. The other lists have such patterns too"},
    [CONFIG_FLAGS] = {"flags", INTERPRETER, .help = "Options that stand alone. After an option that is in no list, no script is sought"},
    [CONFIG_VALUES] = {"values", INTERPRETER, .help = "Options that take a value"},
    [CONFIG_MODULES] = {"modules", INTERPRETER, .help = "Options whose value names the program"},
    [CONFIG_INLINE] = {"inline", INTERPRETER, .help = "Arguments that mean that there is no script, even if another list has them"},
    [CONFIG_CLUSTERS] = {"clusters", INTERPRETER, false, TYPE_CHOICE, "yes, no", "Whether -ab means -a -b, or -a with the value b"},
    [CONFIG_SUBCOMMAND] = {"subcommand", INTERPRETER, .help = "Words of which one must be the first argument"},
    [CONFIG_SCRIPTS] = {"scripts", INTERPRETER, .help = "The usual names of its scripts"},
    [CONFIG_ONLY_SCRIPTS] = {"only_scripts", INTERPRETER, false, TYPE_CHOICE, "yes, no", "Whether a script must have such a name"},
    [CONFIG_WRAPPER] = {"wrapper", INTERPRETER, false, TYPE_CHOICE, "yes, no", "Whether it can be the script of another interpreter, or have one as its script"},
    [CONFIG_TITLE] = {"title", CPU, .help = "What people call the CPU"},
    [CONFIG_MATCH] = {"match", CPU, .help = "Shell patterns for the ids of its models, such as GenuineIntel-6-8F"},
    [CONFIG_PMU] = {"pmu", CPU, .help = "On a hybrid CPU, the PMU of this kind of core, such as cpu_atom"},
    [CONFIG_SMT] = {"smt", CPU, false, TYPE_CHOICE, "yes, no", "Use the section only if SMT is on, or only if it is off"},
    [CONFIG_ARCHITECTURAL] = {"architectural", CPU, false, TYPE_CHOICE, "yes, no", "The section stands in for models that the table lacks"},
    [CONFIG_LIKE] = {"like", CPU, .help = "A section from which it inherits all of the keys below"},
    [CONFIG_COUNTERS] = {"counters", CPU, false, TYPE_NUMBER, .help = "How many general counters a thread has"},
    [CONFIG_FIXED] = {"fixed", CPU, .help = "Which of instructions, cycles and ref_cycles have counters of their own"},
    [CONFIG_GENERIC] = {"generic", CPU, .help = "The kernel's generic events that it has"},
    [CONFIG_REPLACES] = {"replaces", CPU, .help = "Generic events that the kernel gives another meaning, so that -e takes the table's too"},
    [CONFIG_CACHE] = {"cache", CPU, .help = "The cache that cache_misses counts: L1D, L2 or LLC"},
};
/* clang-format on */

static bool belongs(const struct key *key, enum section_kind kind)
{
    return key->kinds & 1U << kind;
}

void schema_list_keys(void (*take)(void *context, const char *key, const char *help), void *context)
{
    for (enum section_kind kind = 0; kind < SECTION_KINDS; kind++) {
        char text[256];
        text_format(text, sizeof text, "[%s%s]", kinds[kind],
                    kind == SECTION_SETTINGS ? "" : " NAME");
        take(context, "", text);
        for (const struct key *key = keys; key < keys + CONFIG_KEYS; key++) {
            text_format(text, sizeof text, "%s%s%s%s", key->help, key->choices ? ". One of " : "",
                        key->choices ? key->choices : "", key->required ? ". Required" : "");
            if (belongs(key, kind))
                take(context, key->name, text);
        }
    }
    take(context, "counter.NAME", "A raw code, which `on 0-3` and `rare` may follow");
    take(context, "event.NAME", "A formula over the section's counters and events");
    take(context, "event.NAME.missing", "Why the CPU cannot count the event");
    take(context, "event.NAME.help", "What the event means on this CPU");
    take(context, "formula.NAME.KEY", "The default of a formula's key on this CPU");
}

const char *schema_kind_name(enum section_kind kind)
{
    return kinds[kind];
}

const char *schema_key_name(enum config_key key)
{
    return keys[key].name;
}

bool schema_requires(enum section_kind kind, enum config_key key)
{
    return keys[key].required && belongs(&keys[key], kind);
}

bool schema_find_kind(const char *name, enum section_kind *kind, struct error *error)
{
    struct nearest nearest = {.typed = name};
    char known[KNOWN_SIZE] = "";
    for (*kind = 0; *kind < SECTION_KINDS; ++*kind) {
        if (name_equal(name, kinds[*kind]))
            return true;
        nearest_offer(&nearest, kinds[*kind]);
        text_append(known, sizeof known, "%s%s", *known ? ", " : "; there are: ", kinds[*kind]);
    }
    return error_usage(error, "no section is called '%s'%s", name,
                       nearest_is_near(&nearest) ? nearest_suggestion(&nearest) : known);
}

bool schema_find_key(enum section_kind kind, const char *name, enum config_key *key,
                     struct error *error)
{
    struct nearest nearest = {.typed = name};
    char known[KNOWN_SIZE] = "";
    for (*key = 0; *key < CONFIG_KEYS; ++*key) {
        if (!belongs(&keys[*key], kind))
            continue;
        if (name_equal(name, keys[*key].name))
            return true;
        nearest_offer(&nearest, keys[*key].name);
        text_append(known, sizeof known, "%s%s", *known ? ", " : "; it has: ", keys[*key].name);
    }
    return error_usage(error, "[%s] has no key '%.40s'%s", kinds[kind], name,
                       nearest_is_near(&nearest) ? nearest_suggestion(&nearest) : known);
}

bool schema_find_definition(const char *key, struct definition *definition, struct error *error)
{
    char prefix[NAME_SIZE] = "";
    char stem[NAME_SIZE];
    const char *name = strchr(key, '.') + 1;
    text_copy(prefix, MIN((size_t)(name - key), sizeof prefix), key);
    text_copy(stem, MIN(strcspn(name, ".") + 1, sizeof stem), name);
    const char *last = name + strcspn(name, ".");
    *definition = (struct definition){DEFINITION_COUNTER, .key = CONFIG_HELP};
    text_copy(definition->name, sizeof definition->name, name);
    if (strlen(name) >= NAME_SIZE)
        return error_usage(error, "a name is too long: the limit is %d", NAME_SIZE - 1);
    if (name_is_plain(stem) && name_equal(prefix, "counter"))
        return true;
    definition->kind = DEFINITION_SETTING;
    if (name_is_plain(stem) && name_equal(prefix, "formula") && *last)
        return schema_find_key(SECTION_FORMULA, last + 1, &definition->key, error);
    definition->kind = *last ? DEFINITION_HELP : DEFINITION_EVENT;
    definition->kind = name_equal(last, ".missing") ? DEFINITION_MISSING : definition->kind;
    name_normalize(definition->name, stem);
    return (name_is_plain(stem) && name_equal(prefix, "event") &&
            (definition->kind != DEFINITION_HELP || name_equal(last, ".help"))) ||
           error_usage(error,
                       "[cpu] has no key '%.40s'; those with a name are counter.NAME, event.NAME, "
                       "event.NAME.missing, event.NAME.help and formula.NAME.KEY",
                       key);
}

static bool parse_number(const char *text, double *number)
{
    char plain[32];
    char *end;
    text_copy(plain, sizeof plain, text);
    char *comma = strchr(plain, ',');
    /* Accept a decimal comma, except where it may separate thousands, as in 1,000. */
    if (comma && (strspn(comma + 1, "0123456789") != 3 || strncmp(plain, "0,", 2) == 0))
        *comma = '.';
    *number = strtod(plain, &end);
    return end > plain && strlen(text) < sizeof plain &&
           (!*end || strcmp(end + (*end == ' '), "%") == 0) && *number > -1e21 && *number < 1e21;
}

bool schema_parse(enum config_key which, struct setting *setting, struct error *error)
{
    const struct key *key = &keys[which];
    const char *text = setting->text;
    char choice[NAME_SIZE];
    const char *choices = key->choices;
    setting->number = 0;
    switch (key->type) {
    case TYPE_NUMBER:
        return parse_number(text, &setting->number) ||
               error_usage(error, "%s needs a number such as 0.5 or 1e6, not '%.40s'", key->name,
                           text);
    case TYPE_CHOICE:
        for (int index = 0; text_next_item(&choices, ",", choice, sizeof choice); index++) {
            setting->number = index;
            if (name_equal(choice, text))
                return true;
        }
        return error_usage(error, "%s is one of %s, not '%.40s'", key->name, key->choices, text);
    case TYPE_HEADING:
        while (*text >= ' ' && *text <= '~')
            text++;
        return (!*text && text - setting->text <= HEADING_MAX) ||
               error_usage(error, "a heading has up to %d characters of ASCII", HEADING_MAX);
    default:
        return true;
    }
}
