/* Finds the mistakes in the user's formulas, screens, events and CPUs before any is used. */
#include <stdlib.h>
#include <string.h>

#include "config/cpu_table.h"
#include "data/time_parts.h"
#include "event/generic_events.h"
#include "util/alloc.h"
#include "util/text.h"
#include "view/column_registry.h"

/* Removes the events again, so that the limits apply only to columns that are used together. */
static bool check_column(const struct column_registry *registry, const char *name,
                         struct error *error)
{
    struct column column;
    size_t length = registry->events->length;
    size_t groups = registry->events->weak_group_count;
    bool found = registry_find(registry, name, &column, error);
    registry->events->weak_group_count = groups;
    event_set_truncate(registry->events, length);
    return found;
}

bool config_check_columns(const struct column_registry *registry, const char *list,
                          struct error *error)
{
    char name[SPEC_SIZE];
    for (list += *list == '+'; event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name);)
        if (!check_column(registry, name, error))
            return false;
    return true;
}

static bool check_list(const struct column_registry *registry, const struct setting *setting,
                       struct error *error)
{
    return !setting->text || config_check_columns(registry, setting->text, error) ||
           error_context(error, "%s", setting->place);
}

/* Whether a table, JSON or CSV already has a field of this name. */
static bool is_reserved(const char *name)
{
    static const char *const keys[] = {"time", "interval", "quality", "cmdline", "exited"};
    const struct column *builtin = column_find_builtin(name);
    if (builtin)
        return !column_may_be_redefined(builtin);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(name, keys[i]) == 0)
            return true;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        const struct grouping_spec *spec = grouping_spec(grouping);
        if (grouping_is_sums(grouping) && (strcmp(name, label_name(spec->key)) == 0 ||
                                           strcmp(name, label_name(spec->title)) == 0))
            return true;
    }
    return false;
}

static bool check_formula(const struct column_registry *registry, const struct section *section,
                          struct error *error)
{
    struct event event;
    char stem[NAME_SIZE];
    text_copy(stem, sizeof stem, section->name);
    name_remove_suffix(stem, RATE_SUFFIX);
    if (is_reserved(section->name) ||
        (generic_resolve(stem, &event) && !time_part_has_name(stem)) ||
        section_text(config_find(registry->config, SECTION_EVENT, stem), CONFIG_USE))
        return error_usage(error, "%s: the name %s is taken, by a column or an event",
                           section->place, section->name);
    return check_column(registry, section->name, error);
}

/* A list of alternatives is not checked, because some of them are meant for other CPUs. */
static bool check_event(const struct column_registry *registry, const struct setting *use,
                        struct error *error)
{
    struct resolver plain = *registry->events->resolver;
    struct event event;
    plain.choices = NULL;
    return !use->text || strchr(use->text, '|') ||
           resolve_event(&plain, use->text, &event, error) ||
           error_context(error, "%s", use->place);
}

static bool check_cpu(const struct config *config, const struct section *section,
                      struct error *error)
{
    for (size_t i = 0; i < section->definitions.length; i++) {
        const struct definition *definition = section->definitions.items[i];
        char name[NAME_SIZE];
        const char *rest = definition->name;
        text_next_item(&rest, ".", name, sizeof name);
        if (definition->kind == DEFINITION_SETTING && !config_find(config, SECTION_FORMULA, name))
            return error_usage(error, "%s: there is no [formula %s]", definition->setting.place,
                               name);
        if (definition->kind == DEFINITION_EVENT &&
            (is_reserved(name) || name_equal(name, "task_clock")))
            return error_usage(error, "%s: the name %s is taken by a column",
                               definition->setting.place, name);
    }
    struct cpu_model *cpu = xcalloc(1, sizeof *cpu);
    bool valid = cpu_table_describe(config, section, cpu, error) && cpu_model_check(cpu, error);
    free(cpu);
    return valid;
}

static bool check_section(const struct column_registry *registry, const struct section *section,
                          struct error *error)
{
    const struct setting *settings = section->settings;
    switch (section->kind) {
    case SECTION_FORMULA:
        return check_formula(registry, section, error);
    case SECTION_SCREEN:
        return check_list(registry, &settings[CONFIG_COLUMNS], error) &&
               check_list(registry, &settings[CONFIG_EXTRA], error) &&
               check_list(registry, &settings[CONFIG_FALLBACK], error) &&
               check_list(registry, &settings[CONFIG_SORT], error);
    case SECTION_CPU:
        return check_cpu(registry->config, section, error);
    case SECTION_EVENT:
        if (is_reserved(section->name))
            return error_usage(error, "%s: the name %s is taken by a column", section->place,
                               section->name);
        return check_event(registry, &settings[CONFIG_USE], error);
    default:
        return check_list(registry, &settings[CONFIG_VIEW_COLUMNS], error) &&
               check_list(registry, &settings[CONFIG_VIEW_SORT], error) &&
               (!settings[CONFIG_SCREEN].text ||
                registry_screen(registry, settings[CONFIG_SCREEN].text, error) ||
                error_context(error, "%s", settings[CONFIG_SCREEN].place));
    }
}

bool config_check(const struct column_registry *registry, struct error *error)
{
    for (size_t i = 0; i < registry->events->length; i++) {
        const char *name = registry->events->events[i].name;
        if (is_reserved(name) || config_find(registry->config, SECTION_FORMULA, name))
            return error_usage(error, "--events: the name %s is taken by a column", name);
    }
    for (size_t i = 0; i < registry->config->sections.length; i++) {
        const struct section *section = registry->config->sections.items[i];
        if (section->custom && !check_section(registry, section, error))
            return false;
    }
    return true;
}
