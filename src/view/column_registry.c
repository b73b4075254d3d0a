#include "view/column_registry.h"

#include <math.h>
#include <string.h>

#include "event/generic_events.h"
#include "util/text.h"
#include "view/function_columns.h"

/* clang-format off */
/* The events whose columns have their own heading, importance or description of a bad value. */
static const struct {
    const char *event;
    const char *heading;
    int importance;
    const char *bad;
} event_columns[] = {
    {"cache_misses",     "MISSES",  65, "The task with the most misses per second puts the most load on the next level of cache, or on memory"},
    {"cache_references", "REFS",    50, NULL},
    {"instructions",     "INSTR",   50, "If this falls while CPU% stays the same, the task has slowed down"},
    {"page_faults",      "FAULTS",  50, "Tens of thousands per second, long after startup, mean that the task keeps mapping new memory"},
    {"context_switches", "CSW",     40, "Tens of thousands per second suggest contended locks, or tiny reads and writes"},
    {"cpu_migrations",   "MIGR",    28, "At thousands per second, the task keeps losing its cached data"},
    {"minor_faults",     "MINOR",   50, NULL},
    {"major_faults",     "MAJOR",   50, "Any steady rate means that the task waits for the disk, or for swap"},
    {"branch_misses",    "MISPRED", 62, NULL},
    {"node_load_misses", "REMOTE",  45, "A high rate means that the task's memory is on another NUMA node"},
    {"task_clock",       "TIME",    50, NULL},
    {"user_time",        "UTIME",   50, NULL},
    {"system_time",      "STIME",   50, NULL},
    {"irq_time",         "IRQTIME", 50, NULL},
    {"wait_time",        "WAITED",  50, NULL},
    {"throttled_time",   "THROTTLED", 50, NULL},
    {"io_wait_time",     "IOWAIT",  50, NULL},
};
/* clang-format on */

static const char percent_suffix[] = "_percent";

static const char *choices_of(const void *config, const char *name, const char **help)
{
    const struct section *section = config_find(config, SECTION_EVENT, name);
    *help = section_text(section, CONFIG_HELP);
    const char *use = section_text(section, CONFIG_USE);
    return section && !use ? "" : use;
}

static void list_choices(const void *config, const struct lister *lister)
{
    const struct section *section;
    for (size_t i = 0; (section = config_at(config, SECTION_EVENT, i)); i++) {
        const char *help = section_text(section, CONFIG_HELP);
        lister->take(lister->context, section->name, "config",
                     help ? help : section_text(section, CONFIG_USE));
    }
}

void registry_define_events(struct resolver *resolver, const struct config *config)
{
    resolver->choices = choices_of;
    resolver->list_choices = list_choices;
    resolver->definitions = config;
}

/* A long name is cut in the middle, because its end tells more than its start. */
static void set_heading(struct column *column, const char *name)
{
    size_t length = strlen(name);
    if (length > HEADING_MAX)
        text_format(column->heading, sizeof column->heading, "%.6s..%s", name,
                    name + length - (HEADING_MAX - 8));
    else
        text_copy(column->heading, sizeof column->heading, name);
    name_to_upper(column->heading);
}

void registry_event_column(const struct column_registry *registry, size_t index,
                           struct column *column)
{
    const struct event *event = &registry->events->events[index];
    bool time = event_is_time(event);
    *column = (struct column){
        .kind = COLUMN_METRIC,
        .unit = time ? UNIT_TIME : UNIT_EVENTS,
        .width = time ? 7 : 6,
        .importance = 62,
        .help = event->help[0] ? event->help : event->spec,
        .metric = metric_of_rate(index),
        .is_rate = true,
    };
    text_format(column->name, sizeof column->name, "%s%s", event->name, RATE_SUFFIX);
    set_heading(column, event->name);
    for (size_t i = 0; i < COUNT_OF(event_columns); i++) {
        if (strcmp(event_columns[i].event, event->name) == 0) {
            set_heading(column, event_columns[i].heading);
            column->importance = event_columns[i].importance;
            column->bad = event_columns[i].bad;
        }
    }
}

static struct formula formula_of(const struct section *section)
{
    const struct setting *value = &section->settings[CONFIG_VALUE];
    return (struct formula){section->name, value->text, value->place,
                            section->settings[CONFIG_IMPLAUSIBLE_ABOVE].number};
}

static bool formula_at(const void *config, size_t index, struct formula *formula)
{
    const struct section *section = config_at(config, SECTION_FORMULA, index);
    if (section)
        *formula = formula_of(section);
    return section != NULL;
}

static bool formula_column(const struct column_registry *registry, const struct section *section,
                           struct column *column, struct error *error)
{
    static const enum unit units[] = {[CONFIG_NUMBER] = UNIT_NUMBER,
                                      [CONFIG_RATIO] = UNIT_RATIO,
                                      [CONFIG_PERCENT] = UNIT_PERCENT,
                                      [CONFIG_BYTES] = UNIT_BYTES,
                                      [CONFIG_TIME] = UNIT_TIME};
    const struct setting *settings = section->settings;
    const struct setting *below = &settings[CONFIG_BAD_BELOW];
    const struct setting *above = &settings[CONFIG_BAD_ABOVE];
    struct formula formula = formula_of(section);
    *column = (struct column){
        .kind = COLUMN_METRIC,
        .unit = units[(int)settings[CONFIG_UNIT].number],
        .importance = settings[CONFIG_PRIORITY].text
                          ? (int)fmin(fmax(settings[CONFIG_PRIORITY].number, 0), 80)
                          : 60,
        .help = settings[CONFIG_HELP].text ? settings[CONFIG_HELP].text : formula.text,
        .low_is_bad = settings[CONFIG_WORST].text ? settings[CONFIG_WORST].number == CONFIG_LOW
                                                  : below->text && !above->text,
        .bad_below = {below->text != NULL, below->number},
        .bad_above = {above->text != NULL, above->number},
        .bad = settings[CONFIG_BAD].text,
    };
    /* A time needs one more cell for "ms", and a user's formula needs one for a minus sign. */
    column->width = 6 + (column->unit == UNIT_TIME) + section->custom;
    text_copy(column->name, sizeof column->name, section->name);
    set_heading(column, section->name);
    if (settings[CONFIG_HEADING].text)
        text_copy(column->heading, sizeof column->heading, settings[CONFIG_HEADING].text);
    return event_set_compile(registry->events, &formula,
                             &(struct formulas){formula_at, registry->config}, &column->metric,
                             error);
}

/* The suffix may be omitted, unless the name is an event's: the bare name then means the event. */
static const struct section *find_formula(const struct column_registry *registry, const char *name)
{
    const char *const suffixes[] = {"", percent_suffix, RATE_SUFFIX};
    struct event event;
    bool is_event =
        generic_resolve(name, &event) || config_find(registry->config, SECTION_EVENT, name);
    const struct section *section = NULL;
    for (size_t i = 0; !section && i < (is_event ? 1 : COUNT_OF(suffixes)); i++) {
        char full_name[SPEC_SIZE];
        text_format(full_name, sizeof full_name, "%s%s", name, suffixes[i]);
        section = config_find(registry->config, SECTION_FORMULA, full_name);
    }
    return section;
}

/* The share of memory is left out where it cannot be counted, since the other four are enough. */
static bool add_topdown_inputs(const struct column_registry *registry, struct column *column,
                               struct error *error)
{
    struct event_set *events = registry->events;
    struct topdown_inputs *inputs = &column->topdown;
    size_t index;
    for (enum share share = 0; share < SHARES; share++) {
        const struct section *formula =
            config_find(registry->config, SECTION_FORMULA, topdown_formula_name(share));
        inputs->bad_above[share] = formula->settings[CONFIG_BAD_ABOVE].number;
        if (share == SHARE_MEMORY)
            continue;
        if (event_set_require(events, topdown_event_name(share), &index, error) != LOOKUP_FOUND)
            return false;
        inputs->events[share] = (uint8_t)index;
        event_mask_add(&column->metric.events, index);
    }
    column->metric.ratio = true;
    event_set_add_weak_group(events, column->metric.events);
    size_t length = events->length;
    if (event_set_require(events, topdown_event_name(SHARE_MEMORY), &index, error) != LOOKUP_FOUND)
        return false;
    inputs->events[SHARE_MEMORY] = (uint8_t)index;
    inputs->has_memory = events->events[index].countable;
    if (inputs->has_memory)
        event_mask_add(&column->metric.events, index);
    else
        event_set_truncate(events, length);
    return true;
}

static bool fail_unknown_column(const struct column_registry *registry, const char *name,
                                struct error *error)
{
    struct nearest nearest = {.typed = name};
    const struct section *section;
    if (function_column_find(name))
        return error_usage(error, "the column '%s' needs -g function", name);
    for (size_t i = 0; column_builtin(i); i++)
        nearest_offer(&nearest, column_builtin(i)->name);
    for (size_t i = 0; (section = config_at(registry->config, SECTION_FORMULA, i)); i++) {
        char stem[NAME_SIZE];
        text_copy(stem, sizeof stem, section->name);
        nearest_offer(&nearest, stem);
        name_remove_suffix(stem, percent_suffix);
        nearest_offer(&nearest, stem);
    }
    event_set_offer_names(registry->events, &nearest);
    return error_usage(error, "unknown column '%s'%s (--list-columns shows all)", name,
                       nearest_suggestion(&nearest));
}

const struct column *registry_builtin(const struct column_registry *registry, const char *name)
{
    const struct column *builtin = column_find_builtin(name);
    bool is_users =
        builtin && column_may_be_redefined(builtin) &&
        (find_formula(registry, name) || config_find(registry->config, SECTION_EVENT, name) ||
         event_set_find(registry->events, name) >= 0);
    return is_users ? NULL : builtin;
}

bool registry_find(const struct column_registry *registry, const char *name, struct column *column,
                   struct error *error)
{
    const struct column *builtin = registry_builtin(registry, name);
    const struct section *formula = find_formula(registry, name);
    if (builtin) {
        *column = *builtin;
        return !column_is_topdown(column) || add_topdown_inputs(registry, column, error);
    }
    if (formula)
        return formula_column(registry, formula, column, error);
    char event[SPEC_SIZE];
    size_t index;
    text_copy(event, sizeof event, name);
    name_remove_suffix(event, RATE_SUFFIX);
    enum lookup lookup = event_set_require(registry->events, event, &index, error);
    if (lookup != LOOKUP_FOUND)
        return lookup == LOOKUP_UNKNOWN && fail_unknown_column(registry, name, error);
    registry_event_column(registry, index, column);
    return true;
}

const struct section *registry_screen(const struct column_registry *registry, const char *name,
                                      struct error *error)
{
    struct nearest nearest = {.typed = name};
    const struct section *screen;
    for (size_t i = 0; (screen = config_at(registry->config, SECTION_SCREEN, i)); i++) {
        if (name_equal(screen->name, name))
            return screen;
        nearest_offer(&nearest, screen->name);
    }
    error_usage(error, "no screen is called '%s'%s (--list-columns shows all)", name,
                nearest_suggestion(&nearest));
    return NULL;
}
