#include "config/program_config.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/user_regex.h"

static bool add_match(struct program_rules *rules, const struct section *section,
                      struct error *error)
{
    const struct setting *setting = &section->settings[CONFIG_REGEX];
    if (strlen(setting->text) > REGEX_LENGTH_MAX)
        return error_usage(error, "%s: match is too long: the limit is %d bytes", setting->place,
                           REGEX_LENGTH_MAX);
    if (regex_repeats_too_much(setting->text))
        return error_usage(error, "%s: the repeats in a match may multiply to at most %d",
                           setting->place, REGEX_REPEATS_MAX);
    struct program_match *match = xcalloc(1, sizeof *match);
    if (!regex_compile(&match->regex, setting->text, 0, error)) {
        free(match);
        return error_context(error, "%s: match of [program %s] is no regular expression",
                             setting->place, section->name);
    }
    text_copy(match->name, sizeof match->name, section->name);
    list_add(&rules->matches, match);
    return true;
}

static bool is_yes(const struct section *section, enum config_key key)
{
    return section_text(section, key) && section->settings[key].number == CONFIG_YES;
}

static void add_interpreter(struct program_rules *rules, const struct section *section)
{
    static const enum config_key keys[INTERPRETER_LISTS] = {
        [INTERPRETER_NAMES] = CONFIG_NAMES,          [INTERPRETER_SCRIPTS] = CONFIG_SCRIPTS,
        [INTERPRETER_INLINE] = CONFIG_INLINE,        [INTERPRETER_FLAGS] = CONFIG_FLAGS,
        [INTERPRETER_VALUES] = CONFIG_VALUES,        [INTERPRETER_MODULES] = CONFIG_MODULES,
        [INTERPRETER_SUBCOMMAND] = CONFIG_SUBCOMMAND};
    struct interpreter *interpreter = xcalloc(1, sizeof *interpreter);
    list_add(&rules->interpreters, interpreter);
    for (enum interpreter_list list = 0; list < INTERPRETER_LISTS; list++)
        interpreter_add_patterns(interpreter, list, section_text(section, keys[list]));
    interpreter->clusters = is_yes(section, CONFIG_CLUSTERS);
    interpreter->only_scripts = is_yes(section, CONFIG_ONLY_SCRIPTS);
    interpreter->wrapper = is_yes(section, CONFIG_WRAPPER);
}

static bool add_sections(struct program_rules *rules, const struct config *config, bool builtin,
                         struct error *error)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        const struct section *section = config->sections.items[i];
        if (section->builtin != builtin)
            continue;
        if (section->kind == SECTION_INTERPRETER)
            add_interpreter(rules, section);
        if (section->kind == SECTION_PROGRAM && !add_match(rules, section, error))
            return false;
    }
    return true;
}

struct program_rules *program_config_compile(const struct config *config, struct error *error)
{
    struct program_rules *rules = program_rules_new();
    /* The user's rules come first, so that they win. */
    if (add_sections(rules, config, false, error) && add_sections(rules, config, true, error))
        return rules;
    program_rules_release(rules);
    return NULL;
}
