#include "config/config.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "config/ini.h"
#include "config/search_path.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/text.h"
#include "util/user_text_file.h"

static const unsigned char builtin[] = {
#include <builtin.inc>
    0};

static const unsigned char cpus[] = {
#include <cpus.inc>
    0};

static const unsigned char programs[] = {
#include <programs.inc>
    0};

struct loader {
    struct config *config;
    const char *file;
    struct section *section; /* the section that is being read */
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
        if (section->kind == kind && (kind == SECTION_PROGRAM ? strcmp(section->name, name) == 0
                                                              : name_equal(section->name, name)))
            return section;
    }
    return NULL;
}

const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name)
{
    return find(config, kind, name);
}

static char *new_place(const struct loader *loader, int line)
{
    char place[PATH_MAX + 16];
    text_format(place, sizeof place, "%s:%d", loader->file, line);
    return xstrdup(place);
}

static bool add_section(struct loader *loader, enum section_kind kind, const char *name, int line,
                        struct error *error)
{
    struct config *config = loader->config;
    if (config->sections.length == CONFIG_SECTIONS_MAX)
        return error_usage(error, "too many sections: the limit is %d", CONFIG_SECTIONS_MAX);
    if (kind == SECTION_SCREEN && config_at(config, kind, SCREENS_MAX - 1))
        return error_usage(error, "too many screens: the limit is %d", SCREENS_MAX);
    struct section *section = xcalloc(1, sizeof *section);
    list_add(&config->sections, section);
    section->kind = kind;
    section->builtin = config->files == CONFIG_BUILTIN_FILE;
    if (kind == SECTION_PROGRAM)
        text_copy(section->name, sizeof section->name, name);
    else
        name_normalize(section->name, name);
    loader->section = section;
    section->place = new_place(loader, line);
    return true;
}

static bool on_section(struct loader *loader, const struct ini_entry *entry, struct error *error)
{
    char word[NAME_SIZE] = "";
    char name[NAME_SIZE] = "";
    const char *rest = entry->section;
    text_next_item(&rest, " \t:.\"", word, sizeof word);
    text_next_item(&rest, ":\"", name, sizeof name);
    enum section_kind kind;
    if (!schema_find_kind(word, &kind, error))
        return false;
    const char *plain = name + (name[0] == '.');
    /* --name separates its names by commas. */
    if (kind == SECTION_PROGRAM && (!*plain || strchr(plain, ',') || rest[strspn(rest, "\" \t")]))
        return error_usage(error, "[program NAME] needs a NAME without commas, colons or quotes");
    if (kind == SECTION_SETTINGS ? *plain != '\0'
                                 : kind != SECTION_PROGRAM && !name_is_plain(plain))
        return error_usage(error,
                           kind == SECTION_SETTINGS
                               ? "[%s] has no name"
                               : "[%s NAME] needs a NAME of letters, digits, '-' and '_'",
                           schema_kind_name(kind));
    loader->section = find(loader->config, kind, plain);
    if (!loader->section && !add_section(loader, kind, plain, entry->line, error))
        return false;
    loader->section->custom = loader->config->files > CONFIG_BUILTIN_FILE;
    return true;
}

/* Drops quotes around a whole value, a habit from other formats, unless they quote an event. */
static char *new_text(const char *before, const char *value, enum config_key key)
{
    size_t length = strlen(value);
    bool quoted = length >= 2 && value[0] == '"' && strchr(value + 1, '"') == value + length - 1;
    if (quoted && (key != CONFIG_VALUE || strchr(value, ' '))) {
        value++;
        length -= 2;
    }
    struct buffer text = {0};
    buffer_format(&text, "%s%s%.*s", before, *before ? " " : "", (int)length, value);
    return text.data;
}

/* Finds or adds the definition that a key of a [cpu] section names. Returns NULL on failure. */
static struct definition *find_definition(struct section *section, const char *key,
                                          struct error *error)
{
    struct definition wanted;
    if (!schema_find_definition(key, &wanted, error))
        return NULL;
    bool of_event = wanted.kind == DEFINITION_EVENT || wanted.kind == DEFINITION_MISSING;
    for (size_t i = 0; i < section->definitions.length; i++) {
        struct definition *present = section->definitions.items[i];
        /* A later file may give an event a formula in place of its `missing`, or the reverse. */
        if (name_equal(present->name, wanted.name) &&
            (present->kind == wanted.kind || (of_event && (present->kind == DEFINITION_EVENT ||
                                                           present->kind == DEFINITION_MISSING)))) {
            present->kind = wanted.kind;
            return present;
        }
    }
    if (section->definitions.length == CPU_DEFINITIONS_MAX) {
        error_usage(error, "too many keys: the limit is %d", CPU_DEFINITIONS_MAX);
        return NULL;
    }
    struct definition *added = xmalloc(sizeof *added);
    *added = wanted;
    list_add(&section->definitions, added);
    return added;
}

static bool on_entry(const struct ini_entry *entry, void *context, struct error *error)
{
    enum { VALUE_MAX = 65536 };
    struct loader *loader = context;
    struct section *section = loader->section;
    if (!entry->key)
        return on_section(loader, entry, error);
    if (!section)
        return error_usage(error, "'%s' comes before any section, such as [formula NAME]",
                           entry->key);
    enum config_key key;
    struct setting *setting;
    if (section->kind == SECTION_CPU && strchr(entry->key, '.')) {
        struct definition *definition = find_definition(section, entry->key, error);
        if (!definition)
            return false;
        key = definition->key;
        setting = &definition->setting;
    } else {
        if (!schema_find_key(section->kind, entry->key, &key, error))
            return false;
        setting = &section->settings[key];
    }
    bool set_here = setting->file == loader->config->files;
    if (set_here && !entry->continues)
        return error_usage(error, "%.60s is set already, at %s",
                           section->kind == SECTION_CPU ? entry->key : schema_key_name(key),
                           setting->place);
    char *text = new_text(set_here ? setting->text : "", entry->value, key);
    free(setting->text);
    setting->text = text;
    if (!set_here) {
        free(setting->place);
        setting->place = new_place(loader, entry->line);
        setting->file = loader->config->files;
    }
    if (strlen(text) > VALUE_MAX)
        return error_usage(error, "the value is too long: the limit is %d bytes", VALUE_MAX);
    return schema_parse(key, setting, error);
}

static bool check_required(const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        const struct section *section = config->sections.items[i];
        for (enum config_key key = 0; key < CONFIG_KEYS; key++) {
            const struct setting *setting = &section->settings[key];
            /* A built-in event without `use` comes only from the table of CPUs. */
            bool may_lack = section->builtin && !setting->text;
            if (schema_requires(section->kind, key) && !may_lack &&
                !(setting->text && *setting->text))
                return error_usage(error, "%s: [%s %s] needs a line `%s = ...`",
                                   setting->text ? setting->place : section->place,
                                   schema_kind_name(section->kind), section->name,
                                   schema_key_name(key));
        }
    }
    return true;
}

static void free_setting(struct setting *setting)
{
    free(setting->text);
    free(setting->place);
}

/*
 * Version 0.1 lacked these sections. So a file that gives one its value or its columns may be
 * older, and means a section of its own, without the built-in keys.
 */
static void drop_newer_defaults(const struct config *config)
{
    static const char *const names[] = {"time",        "user_percent",      "system_percent",
                                        "irq_percent", "throttled_percent", "io_wait_percent"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct section *section = find(config, i ? SECTION_FORMULA : SECTION_SCREEN, names[i]);
        if (section->settings[i ? CONFIG_VALUE : CONFIG_COLUMNS].file == CONFIG_BUILTIN_FILE)
            continue;
        for (enum config_key key = 0; key < CONFIG_KEYS; key++) {
            if (section->settings[key].file == CONFIG_BUILTIN_FILE) {
                free_setting(&section->settings[key]);
                section->settings[key] = (struct setting){0};
            }
        }
    }
}

static bool add_text(struct config *config, const char *text, const char *file, struct error *error)
{
    return ini_read(text, file, on_entry, &(struct loader){config, file, NULL}, error) &&
           check_required(config, error);
}

static bool add_file(struct config *config, const char *path, struct error *error)
{
    struct buffer text = {0};
    debug_log("config: reading %s", path);
    config->files++;
    bool added = user_text_file_read(path, CONFIG_BYTES_MAX, &text, error) &&
                 add_text(config, text.data, path, error);
    buffer_free(&text);
    if (added)
        drop_newer_defaults(config);
    return added;
}

bool config_load(struct config *config, const char *path, struct error *error)
{
    config->files = CONFIG_BUILTIN_FILE;
    bool added = add_text(config, (const char *)builtin, "builtin.ini", error) &&
                 add_text(config, (const char *)cpus, "cpus.ini", error) &&
                 add_text(config, (const char *)programs, "programs.ini", error);
    if (path)
        return added && add_file(config, path, error);
    struct list paths = search_path_find_files();
    for (size_t i = 0; i < paths.length; i++) {
        added = added && add_file(config, paths.items[i], error);
        free(paths.items[i]);
    }
    list_free(&paths);
    return added;
}

void config_set_default(struct config *config, const struct cpu_definition *definition)
{
    char name[NAME_SIZE];
    enum config_key key;
    struct error ignored;
    const char *rest = definition->name;
    text_next_item(&rest, ".", name, sizeof name);
    struct section *section = find(config, SECTION_FORMULA, name);
    if (!section ||
        !schema_find_key(SECTION_FORMULA, strchr(definition->name, '.') + 1, &key, &ignored) ||
        section->settings[key].file > CONFIG_BUILTIN_FILE)
        return;
    struct setting setting = {xstrdup(definition->text), .file = CONFIG_BUILTIN_FILE};
    setting.place = xstrdup(definition->place);
    schema_parse(key, &setting, &ignored);
    free_setting(&section->settings[key]);
    section->settings[key] = setting;
}

void config_free(struct config *config)
{
    for (size_t i = 0; i < config->sections.length; i++) {
        struct section *section = config->sections.items[i];
        for (enum config_key key = 0; key < CONFIG_KEYS; key++)
            free_setting(&section->settings[key]);
        for (size_t j = 0; j < section->definitions.length; j++) {
            struct definition *definition = section->definitions.items[j];
            free_setting(&definition->setting);
            free(definition);
        }
        list_free(&section->definitions);
        free(section->place);
        free(section);
    }
    list_free(&config->sections);
}
