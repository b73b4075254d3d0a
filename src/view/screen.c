#include "view/screen.h"

#include <string.h>

#include "util/text.h"

static int offer(const struct offering *offering, const struct column *column)
{
    struct columns *offered = offering->offered;
    if (columns_find(offered, column->name) < 0 && !columns_insert(offered, column, PLACE_AT_END))
        error_usage(offering->error,
                    "too many columns: the limit is %d, those of all screens included",
                    COLUMNS_MAX);
    return columns_find(offered, column->name);
}

int offering_add(const struct offering *offering, const char *name)
{
    struct column column;
    return registry_find(offering->registry, name, &column, offering->error)
               ? offer(offering, &column)
               : -1;
}

int offering_add_countable(const struct offering *offering, const char *name)
{
    struct event_set *events = offering->registry->events;
    size_t length = events->length;
    struct column column;
    int index = -1;
    if (registry_find(offering->registry, name, &column, offering->error) &&
        event_set_opens(events, column.metric.events))
        index = offer(offering, &column);
    if (index < 0)
        event_set_truncate(events, length);
    return index;
}

static void add_pick(struct screen *screen, int index, bool extra, unsigned hidden)
{
    size_t at = 0;
    while (at < screen->length && screen->picks[at].index != index)
        at++;
    if (at == screen->length)
        screen->picks[screen->length++] = (struct pick){(uint8_t)index, extra, hidden};
}

static unsigned unsuited(const struct offering *offering, int index)
{
    return column_unsuited(&offering->offered->items[index]);
}

bool screen_add(struct screen *screen, const struct offering *offering, const char *list)
{
    char name[SPEC_SIZE];
    while (event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name)) {
        int index = offering_add(offering, name);
        if (index < 0)
            return false;
        add_pick(screen, index, false, 0);
    }
    return true;
}

static void add_countable(struct screen *screen, const struct offering *offering, const char *list,
                          bool extra)
{
    char name[SPEC_SIZE];
    while (list && event_next_item(&list, COLUMN_SEPARATORS, name, sizeof name)) {
        int index = offering_add_countable(offering, name);
        if (index >= 0)
            add_pick(screen, index, extra, unsuited(offering, index));
        else if (!extra)
            text_append(screen->lacks, sizeof screen->lacks, "%s%s", screen->lacks[0] ? ", " : "",
                        name);
        /* The rows of CPUs have no ids, and so have room for it. */
        if (index >= 0 && name_equal(name, "ipc") && !strstr(list, "cpi") &&
            (index = offering_add(offering, "cpi")) >= 0)
            add_pick(screen, index, extra, ~(1U << GROUP_CPU));
    }
}

/* A name that ends in '?' is an extra. */
static bool add_identity(struct screen *screen, const struct offering *offering, const char *list)
{
    char name[NAME_SIZE];
    while (text_next_item(&list, ",", name, sizeof name)) {
        bool extra = name_cut_ending(name, "?");
        int index = offering_add(offering, name);
        if (index < 0)
            return false;
        add_pick(screen, index, extra, unsuited(offering, index));
    }
    return true;
}

bool screen_identify(struct screen *screen, const struct offering *offering, const char *before,
                     const char *after)
{
    struct screen numbers = *screen;
    for (size_t i = 0; i < screen->length; i++)
        if (column_is_identity(&offering->offered->items[screen->picks[i].index]))
            return true;
    screen->length = 0;
    if (!add_identity(screen, offering, before))
        return false;
    for (const struct pick *pick = numbers.picks; pick < numbers.picks + numbers.length; pick++)
        add_pick(screen, pick->index, pick->extra, pick->hidden);
    return add_identity(screen, offering, after);
}

bool screen_make(struct screen *screen, const struct offering *offering,
                 const struct section *section, enum screen_form form)
{
    char name[SPEC_SIZE];
    const char *help = section_text(section, CONFIG_HELP);
    const char *sorts = section_text(section, CONFIG_SORT);
    *screen = (struct screen){section->name, help ? help : "", .sort = -1};
    if (form == SCREEN_FOR_DATA &&
        !screen_add(screen, offering, section_text(section, CONFIG_COLUMNS)))
        return false;
    if (form != SCREEN_FOR_DATA)
        add_countable(screen, offering, section_text(section, CONFIG_COLUMNS), false);
    if (form == SCREEN_FOR_DASHBOARD)
        add_countable(screen, offering, section_text(section, CONFIG_EXTRA), true);
    while (screen->sort < 0 && sorts &&
           event_next_item(&sorts, COLUMN_SEPARATORS, name, sizeof name))
        screen->sort = name_equal(name, "history") ? -1 : offering_add_countable(offering, name);
    return form == SCREEN_FOR_DATA ||
           screen_identify(screen, offering,
                           form == SCREEN_FOR_TABLE ? "pid,tid,user,processes"
                                                    : "pid,tid,ppid?,user,start_time?,processes",
                           "history,command");
}
