#include "view/screen.h"

#include <string.h>

#include "data/time_parts.h"
#include "util/text.h"

static int add_offered(const struct screen_builder *builder, const struct column *column)
{
    struct columns *available = builder->available;
    if (columns_find(available, column->name) < 0 &&
        !columns_insert(available, column, PLACE_AT_END))
        error_usage(builder->error, "too many columns: the limit is %d for all screens together",
                    COLUMNS_MAX);
    return columns_find(available, column->name);
}

int screen_builder_add(const struct screen_builder *builder, const char *name)
{
    struct column column;
    return registry_find(builder->registry, name, &column, builder->error)
               ? add_offered(builder, &column)
               : -1;
}

/* Whether a part of a task's time is known depends on the engine, which is not yet chosen. */
static bool may_count(const struct event_set *events, struct event_mask inputs)
{
    FOR_EACH_EVENT (i, inputs)
        if (i < events->length && !events->events[i].countable &&
            !time_part_has_name(events->events[i].name))
            return false;
    return true;
}

int screen_builder_add_countable(const struct screen_builder *builder, const char *name)
{
    struct event_set *events = builder->registry->events;
    size_t length = events->length;
    struct column column;
    int index = -1;
    if (registry_find(builder->registry, name, &column, builder->error) &&
        may_count(events, column.metric.events))
        index = add_offered(builder, &column);
    if (index < 0)
        event_set_truncate(events, length);
    return index;
}

static void add_column(struct screen *screen, int index, bool extra, unsigned hidden)
{
    size_t at = 0;
    while (at < screen->length && screen->columns[at].index != index)
        at++;
    if (at == screen->length)
        screen->columns[screen->length++] = (struct screen_column){(uint8_t)index, extra, hidden};
}

static unsigned unsuited(const struct screen_builder *builder, int index)
{
    return column_unsuited(&builder->available->items[index]);
}

bool screen_add(struct screen *screen, const struct screen_builder *builder, const char *list)
{
    char name[SPEC_SIZE];
    while (event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name)) {
        int index = screen_builder_add(builder, name);
        if (index < 0)
            return false;
        add_column(screen, index, false, 0);
    }
    return true;
}

/* Whether a column can be counted. If not, `reason` may get why. This adds no events. */
static bool can_count(const struct screen_builder *builder, const char *name,
                      char reason[NOTICE_SIZE])
{
    struct event_set *events = builder->registry->events;
    size_t length = events->length;
    size_t groups = events->weak_group_count;
    struct column column = {0};
    bool countable = registry_find(builder->registry, name, &column, builder->error) &&
                     event_set_can_count(events, column.metric.events);
    FOR_EACH_EVENT (i, column.metric.events) {
        const struct event *event = &events->events[i];
        if (!reason[0] && !events->resolver->recorded)
            text_copy(reason, NOTICE_SIZE,
                      event->why_refused[0] ? event->why_refused : event->why_unsupported);
    }
    events->weak_group_count = groups;
    event_set_truncate(events, length);
    return countable;
}

static bool needs_fallback(const struct screen_builder *builder, const struct section *section)
{
    char name[SPEC_SIZE];
    char ignored[NOTICE_SIZE] = "";
    int balance = 0;
    if (!section_text(section, CONFIG_FALLBACK))
        return false;
    for (const char *list = section_text(section, CONFIG_COLUMNS);
         event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name);)
        balance += can_count(builder, name, ignored) ? 1 : -1;
    return balance < 0;
}

static void add_uncountable(struct screen *screen, const struct screen_builder *builder,
                            const char *name)
{
    if (!screen->uncountable[0])
        can_count(builder, name, screen->reason);
    text_append(screen->uncountable, sizeof screen->uncountable, "%s%s",
                screen->uncountable[0] ? ", " : "", name);
}

static void add_countable(struct screen *screen, const struct screen_builder *builder,
                          const char *list, bool extra)
{
    char name[SPEC_SIZE];
    while (list && event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name)) {
        int index = screen_builder_add_countable(builder, name);
        if (index >= 0)
            add_column(screen, index, extra, unsuited(builder, index));
        else if (!extra)
            add_uncountable(screen, builder, name);
        /* The rows of CPUs have no id columns, so they have space for CPI beside IPC. */
        if (index >= 0 && name_equal(name, "ipc") && !strstr(list, "cpi") &&
            (index = screen_builder_add(builder, "cpi")) >= 0)
            add_column(screen, index, extra, ~(1U << GROUP_CPU));
    }
}

static void add_fallback(struct screen *screen, const struct screen_builder *builder,
                         const struct section *section)
{
    char name[SPEC_SIZE];
    const char *list = section_text(section, CONFIG_FALLBACK);
    for (bool first = true; event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name);
         first = false) {
        int index = screen_builder_add_countable(builder, name);
        if (index >= 0)
            add_column(screen, index, false, unsuited(builder, index));
        if (index >= 0 && first)
            screen->fallback_help = section_text(section, CONFIG_FALLBACK_HELP);
    }
}

/* A name that ends in '?' is added as an extra column. */
static bool add_listed(struct screen *screen, const struct screen_builder *builder,
                       const char *list)
{
    char name[NAME_SIZE];
    while (text_next_item(&list, ",", name, sizeof name)) {
        bool extra = name_remove_suffix(name, "?");
        int index = screen_builder_add(builder, name);
        if (index < 0)
            return false;
        add_column(screen, index, extra, unsuited(builder, index));
    }
    return true;
}

/*
 * People see the program of a process, and the name of any other row. A table has the room to show
 * a thread's program too. CSV would get another header from a column for the program.
 */
static bool add_names(struct screen *screen, const struct screen_builder *builder,
                      enum medium medium)
{
    bool has_program = registry_builtin(builder->registry, "program");
    unsigned processes = has_program && medium != MEDIUM_DATA ? 1U << GROUP_PROCESS : 0;
    unsigned threads = medium == MEDIUM_TABLE ? 1U << GROUP_THREAD : 0;
    int program = has_program ? screen_builder_add(builder, "program") : 0;
    int command = screen_builder_add(builder, "command");
    if (program < 0 || command < 0)
        return false;
    if (processes)
        add_column(screen, program, false, ~(processes | threads));
    add_column(screen, command, false, processes | unsuited(builder, command));
    return true;
}

bool screen_add_identity(struct screen *screen, const struct screen_builder *builder,
                         enum medium medium, const char *before, const char *after)
{
    struct screen numbers = *screen;
    for (size_t i = 0; i < screen->length; i++)
        if (column_is_identity(&builder->available->items[screen->columns[i].index]))
            return true;
    screen->length = 0;
    if (!add_listed(screen, builder, before))
        return false;
    for (const struct screen_column *item = numbers.columns;
         item < numbers.columns + numbers.length; item++)
        add_column(screen, item->index, item->extra, item->hidden);
    return add_listed(screen, builder, after) && add_names(screen, builder, medium);
}

bool screen_make(struct screen *screen, const struct screen_builder *builder,
                 const struct section *section, enum medium medium)
{
    char name[SPEC_SIZE];
    const char *help = section_text(section, CONFIG_HELP);
    const char *sorts = section_text(section, CONFIG_SORT);
    *screen = (struct screen){section->name, help ? help : "", .sort = -1};
    if (medium == MEDIUM_DATA &&
        !screen_add(screen, builder, section_text(section, CONFIG_COLUMNS)))
        return false;
    if (medium != MEDIUM_DATA)
        add_countable(screen, builder, section_text(section, CONFIG_COLUMNS), false);
    if (needs_fallback(builder, section))
        add_fallback(screen, builder, section);
    if (medium == MEDIUM_DASHBOARD)
        add_countable(screen, builder, section_text(section, CONFIG_EXTRA), true);
    while (screen->sort < 0 && sorts &&
           event_next_item(&sorts, COLUMN_SEPARATORS, name, sizeof name))
        screen->sort =
            name_equal(name, "history") ? -1 : screen_builder_add_countable(builder, name);
    return medium == MEDIUM_DATA ||
           screen_add_identity(screen, builder, medium,
                               medium == MEDIUM_TABLE ? "pid,tid,user,processes"
                                                      : "pid,tid,ppid?,user,start_time?,processes",
                               "history");
}
