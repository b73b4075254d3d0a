#include "config/config.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/ini.h"
#include "util/document.h"
#include "util/text.h"

static const unsigned char builtin[] = {
#include <builtin.inc>
    0};

static const char *const kinds[SECTION_KINDS] = {"formula", "screen", "event", "settings"};

enum type { TYPE_TEXT, TYPE_HEADING, TYPE_NUMBER, TYPE_CHOICE };
enum { FORMULA = 1 << SECTION_FORMULA, SCREEN = 1 << SECTION_SCREEN, EVENT = 1 << SECTION_EVENT };

/* clang-format off */
static const struct key {
    const char *name;
    unsigned kinds; /* of the sections that have it */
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
    [CONFIG_USE] = {"use", EVENT, true, .help = "Events with | between them; the first that this CPU has is counted"},
    [CONFIG_SCREEN] = {"screen", 1 << SECTION_SETTINGS, .help = "The screen to start with"},
};
/* clang-format on */

void config_list_keys(void (*take)(void *context, const char *key, const char *help), void *context)
{
    for (int kind = 0; kind < SECTION_KINDS; kind++) {
        char text[256];
        text_format(text, sizeof text, "[%s%s]", kinds[kind],
                    kind == SECTION_SETTINGS ? "" : " NAME");
        take(context, "", text);
        for (const struct key *key = keys; key < keys + CONFIG_KEYS; key++) {
            text_format(text, sizeof text, "%s%s%s%s", key->help, key->choices ? ". One of " : "",
                        key->choices ? key->choices : "", key->required ? ". Required" : "");
            if (key->kinds & 1U << kind)
                take(context, key->name, text);
        }
    }
}

struct loading {
    struct config *config;
    const char *file;
    struct section *section; /* the one that is being read */
};

const struct section *config_at(const struct config *config, enum section_kind kind, size_t index)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        const struct section *section = config->sections.items[i];
        if (section->kind == kind && index-- == 0)
            return section;
    }
    return NULL;
}

static struct section *find(const struct config *config, enum section_kind kind, const char *name)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        struct section *section = config->sections.items[i];
        if (section->kind == kind && name_equal(section->name, name))
            return section;
    }
    return NULL;
}

const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name)
{
    return find(config, kind, name);
}

static char *new_place(const struct loading *loading, int line)
{
    char place[PATH_MAX + 16];
    text_format(place, sizeof place, "%s:%d", loading->file, line);
    return strdup(place);
}

static bool add_section(struct loading *loading, enum section_kind kind, const char *name, int line,
                        struct error *error)
{
    struct config *config = loading->config;
    if (config->sections.length == CONFIG_SECTIONS_MAX)
        return error_usage(error, "too many sections: the limit is %d", CONFIG_SECTIONS_MAX);
    if (kind == SECTION_SCREEN && config_at(config, kind, SCREENS_MAX - 1))
        return error_usage(error, "too many screens: the limit is %d", SCREENS_MAX);
    struct section *section = calloc(1, sizeof *section);
    if (!section || !list_add(&config->sections, section)) {
        free(section);
        return error_no_memory(error);
    }
    section->kind = kind;
    name_normalize(section->name, name);
    loading->section = section;
    return (section->place = new_place(loading, line)) || error_no_memory(error);
}

static bool take_section(struct loading *loading, const struct ini_entry *entry,
                         struct error *error)
{
    char word[NAME_SIZE] = "";
    char name[NAME_SIZE] = "";
    const char *rest = entry->section;
    text_next_item(&rest, " \t:.\"", word, sizeof word);
    text_next_item(&rest, ":\"", name, sizeof name);
    struct nearest nearest = {.typed = word};
    enum section_kind kind = 0;
    for (; kind < SECTION_KINDS && !name_equal(word, kinds[kind]); kind++)
        nearest_offer(&nearest, kinds[kind]);
    if (kind == SECTION_KINDS)
        return error_usage(error, "no section is called '%s'; %s", word, nearest_advice(&nearest));
    const char *plain = name + (name[0] == '.');
    if (kind == SECTION_SETTINGS ? *plain != '\0' : !name_is_plain(plain))
        return error_usage(error,
                           kind == SECTION_SETTINGS
                               ? "[%s] has no name"
                               : "[%s NAME] needs a NAME of letters, digits, '-' and '_'",
                           kinds[kind]);
    loading->section = find(loading->config, kind, plain);
    if (!loading->section && !add_section(loading, kind, plain, entry->line, error))
        return false;
    loading->section->custom = loading->config->files > 1;
    return true;
}

static bool parse_number(const char *text, double *number)
{
    char plain[32];
    char *end;
    text_copy(plain, sizeof plain, text);
    char *comma = strchr(plain, ',');
    /* 1,000 could be either. */
    if (comma && (strspn(comma + 1, "0123456789") != 3 || strncmp(plain, "0,", 2) == 0))
        *comma = '.';
    *number = strtod(plain, &end);
    return end > plain && strlen(text) < sizeof plain &&
           (!*end || strcmp(end + (*end == ' '), "%") == 0) && *number > -1e21 && *number < 1e21;
}

static bool check_value(const struct key *key, struct setting *setting, struct error *error)
{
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

/* Quotes around a whole value are a habit from other formats. In a formula they mean an event. */
static char *new_text(const struct setting *old, const struct ini_entry *entry, enum config_key key)
{
    const char *value = entry->value;
    size_t length = strlen(value);
    bool quoted = length >= 2 && value[0] == '"' && strchr(value + 1, '"') == value + length - 1;
    if (quoted && (key != CONFIG_VALUE || strchr(value, ' '))) {
        value++;
        length -= 2;
    }
    struct buffer text = {0};
    buffer_format(&text, "%s%s%.*s", entry->continues ? old->text : "",
                  entry->continues && *old->text ? " " : "", (int)length, value);
    if (text.failed)
        buffer_free(&text);
    return text.data;
}

static bool take_entry(const struct ini_entry *entry, void *context, struct error *error)
{
    enum { VALUE_MAX = 65536 };
    struct loading *loading = context;
    struct section *section = loading->section;
    if (!entry->key)
        return take_section(loading, entry, error);
    if (!section)
        return error_usage(error, "'%s' comes before any section, such as [formula NAME]",
                           entry->key);
    struct nearest nearest = {.typed = entry->key};
    enum config_key key = 0;
    for (; key < CONFIG_KEYS &&
           !(keys[key].kinds & 1U << section->kind && name_equal(keys[key].name, entry->key));
         key++)
        if (keys[key].kinds & 1U << section->kind)
            nearest_offer(&nearest, keys[key].name);
    if (key == CONFIG_KEYS)
        return error_usage(error, "[%s] has no key '%.40s'; %s", kinds[section->kind], entry->key,
                           nearest_advice(&nearest));

    struct setting *setting = &section->settings[key];
    struct ini_entry own = *entry;
    own.continues &= setting->file == loading->config->files;
    if (!own.continues && setting->file == loading->config->files)
        return error_usage(error, "%s is set already, at %s", keys[key].name, setting->place);
    char *text = new_text(setting, &own, key);
    free(setting->text);
    setting->text = text;
    if (!own.continues) {
        free(setting->place);
        setting->place = new_place(loading, entry->line);
        setting->file = loading->config->files;
    }
    if (!text || !setting->place)
        return error_no_memory(error);
    if (strlen(text) > VALUE_MAX)
        return error_usage(error, "the value is too long: the limit is %d bytes", VALUE_MAX);
    return check_value(&keys[key], setting, error);
}

static bool check_required(const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        const struct section *section = config->sections.items[i];
        for (enum config_key key = 0; key < CONFIG_KEYS; key++) {
            const struct setting *setting = &section->settings[key];
            if (keys[key].required && keys[key].kinds & 1U << section->kind &&
                !(setting->text && *setting->text))
                return error_usage(error, "%s: [%s %s] needs a line `%s = ...`",
                                   setting->text ? setting->place : section->place,
                                   kinds[section->kind], section->name, keys[key].name);
        }
    }
    return true;
}

bool config_add(struct config *config, const char *text, const char *file, struct error *error)
{
    config->files++;
    return ini_read(text, file, take_entry, &(struct loading){config, file, NULL}, error) &&
           check_required(config, error);
}

static bool add_file(struct config *config, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool added = document_read(path, CONFIG_BYTES_MAX, &text, error) &&
                 config_add(config, text.data, path, error);
    buffer_free(&text);
    if (!added)
        error->kind = ERROR_USAGE;
    return added;
}

/* XDG's rule is that a relative path is ignored. */
static bool add_if_there(struct config *config, const char *folder, const char *below,
                         struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    text_format(path, sizeof path, "%s%s/pmctop/config.ini", folder ? folder : "", below);
    return !folder || *folder != '/' || stat(path, &status) != 0 || add_file(config, path, error);
}

bool config_load(struct config *config, const char *path, struct error *error)
{
    if (!config_add(config, (const char *)builtin, "builtin.ini", error))
        return false;
    if (path)
        return add_file(config, path, error);
    char folders[PATH_MAX];
    const char *listed = secure_getenv("XDG_CONFIG_DIRS");
    text_format(folders, sizeof folders, ":%s", listed && *listed ? listed : "/etc/xdg");
    bool added = add_if_there(config, "/etc", "", error);
    /* The first in the list matters most, and so is read last. */
    for (char *colon; added && (colon = strrchr(folders, ':')); *colon = '\0')
        added = add_if_there(config, colon + 1, "", error);
    const char *home = secure_getenv("XDG_CONFIG_HOME");
    bool set = home && *home == '/';
    return added &&
           add_if_there(config, set ? home : secure_getenv("HOME"), set ? "" : "/.config", error);
}

void config_free(struct config *config)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        struct section *section = config->sections.items[i];
        for (enum config_key key = 0; key < CONFIG_KEYS; key++) {
            free(section->settings[key].text);
            free(section->settings[key].place);
        }
        free(section->place);
        free(section);
    }
    list_free(&config->sections);
}
