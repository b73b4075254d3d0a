#include "event/event_set.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "event/generic_events.h"
#include "event/modifiers.h"
#include "util/alloc.h"

/* Leaves room for the "_per_sec" of the event's column. */
enum { KEY_MAX = NAME_SIZE - sizeof "_per_sec" - 2 };

void event_set_init(struct event_set *set, const struct resolver *resolver)
{
    set->resolver = resolver;
    set->length = 1;
    set->group_count = set->weak_group_count = 0;
    set->events[EVENT_TASK_CLOCK] =
        (struct event){.name = "task_clock", .spec = "task_clock", .countable = true};
    generic_resolve("task_clock", &set->events[EVENT_TASK_CLOCK]);
}

int event_set_find(const struct event_set *set, const char *name)
{
    char key[NAME_SIZE];
    name_to_key(key, name);
    for (size_t i = 0; i < set->length; i++)
        if (strcmp(set->events[i].name, key) == 0)
            return (int)i;
    return -1;
}

static bool append(struct event_set *set, const struct event *event, struct error *error)
{
    /* The throttled time is a share of the wait, and is found from it. */
    if (event->usage == USAGE_THROTTLED_TIME && set->length + 1 < EVENTS_MAX &&
        event_set_find(set, "wait_time") < 0 &&
        resolve_event(set->resolver, "wait_time", &set->events[set->length], error))
        set->length++;
    if (set->length == EVENTS_MAX)
        return error_usage(error, "too many events: the limit is %d, the columns' included",
                           EVENTS_MAX);
    if (strlen(event->name) > KEY_MAX)
        return error_usage(error,
                           "the name '%.20s...' is too long: the limit is %d. Fix: give a shorter "
                           "one, as NAME=EVENT",
                           event->name, KEY_MAX);
    set->events[set->length++] = *event;
    return true;
}

static bool is_same(const struct event *a, const struct event *b)
{
    bool same = a->term_count == b->term_count && a->usage == b->usage &&
                a->formula.length == b->formula.length &&
                (a->term_count > 0 || a->usage != USAGE_NONE || name_equal(a->spec, b->spec));
    for (size_t i = 0; same && i < a->term_count; i++)
        same = encoding_equal(&a->terms[i].encoding, &b->terms[i].encoding);
    return same;
}

/* If NAME is bound to EVENT, then NAME:u means EVENT:u, and likewise for other modifiers. */
static enum lookup look_up(const struct event_set *set, const char *name, struct event *event,
                           struct error *error)
{
    char base[SPEC_SIZE];
    char spec[2 * SPEC_SIZE];
    text_copy(base, sizeof base, name);
    modifiers_cut(base);
    int bound = name[strlen(base)] == ':' ? event_set_find(set, base) : -1;
    if (bound < 0 || !set->events[bound].bound)
        return resolve_lookup(set->resolver, name, event, error);
    text_format(spec, sizeof spec, "%s%s", set->events[bound].spec, name + strlen(base));
    enum lookup lookup = resolve_lookup(set->resolver, spec, event, error);
    event->bound = true;
    return lookup;
}

enum lookup event_set_require(struct event_set *set, const char *name, size_t *index,
                              struct error *error)
{
    struct event event;
    int found = event_set_find(set, name);
    if (found < 0) {
        enum lookup lookup = look_up(set, name, &event, error);
        if (lookup != LOOKUP_FOUND)
            return lookup;
        /* Only -e may rename an event with the term name=. Here it could displace another event. */
        name_to_key(event.name, name);
        if (!append(set, &event, error))
            return LOOKUP_WRONG;
    }
    *index = found < 0 ? set->length - 1 : (size_t)found;
    return LOOKUP_FOUND;
}

/* If `name` is NULL, the event is named after `spec`. Also adds the event to `added`. */
static bool add(struct event_set *set, const char *name, const char *spec, struct event_mask *added,
                struct error *error)
{
    struct event event;
    char key[NAME_SIZE];
    if (!resolve_event(set->resolver, spec, &event, error))
        return false;
    if (name)
        name_normalize(event.name, name);
    name_to_key(key, spec);
    event.bound |= strcmp(event.name, key) != 0;

    int index = event_set_find(set, event.name);
    if (index < 0 && !append(set, &event, error))
        return false;
    event_mask_add(added, index < 0 ? set->length - 1 : (size_t)index);
    if (index < 0)
        return true;
    struct event *present = &set->events[index];
    if (is_same(present, &event) || (present->bound && !event.bound))
        return true;
    if (index == EVENT_TASK_CLOCK)
        return error_usage(error, "task-clock is the CPU time, and cannot be bound to '%s'", spec);
    if (present->bound || !event.bound)
        return error_usage(error, "'%s' is bound to both '%s' and '%s'", event.name, present->spec,
                           spec);
    *present = event;
    return true;
}

bool event_set_add(struct event_set *set, const char *spec, size_t *index, struct error *error)
{
    struct event_mask added = {0};
    if (!add(set, NULL, spec, &added, error))
        return false;
    for (*index = 0; !event_mask_has(added, *index);)
        ++*index;
    return true;
}

size_t event_next_item(const char **list, const char *separators, char *item, size_t size)
{
    static const char blanks[] = " \t\n";
    while (**list && (strchr(separators, **list) || strchr(blanks, **list)))
        ++*list;
    const char *start = *list;
    size_t length = 0;
    bool in_slashes = false;
    bool in_braces = false;
    for (char c; (c = start[length]) && (in_slashes || in_braces || !strchr(separators, c));
         length++) {
        in_slashes ^= c == '/';
        in_braces = c == '{' || (in_braces && c != '}');
    }
    *list += length;
    while (length > 0 && strchr(blanks, start[length - 1]))
        length--;
    text_copy(item, MIN(length + 1, size), start);
    return length;
}

static bool add_item(struct event_set *set, const char *item, struct event_mask *added,
                     struct error *error)
{
    size_t before = strcspn(item, "=/:");
    if (item[before] != '=')
        return add(set, NULL, item, added, error);

    char name[NAME_SIZE];
    const char *rest = item;
    const char *spec = item + before + 1;
    spec += strspn(spec, " ");
    text_next_item(&rest, "=", name, sizeof name);
    if (before == 0 || !*spec || !name_is_plain(name))
        return error_usage(
            error, "'%s' is not NAME=EVENT, with a NAME of letters, digits, '-' and '_'", item);
    return add(set, name, spec, added, error);
}

/* Adds "{a,b}" or "{a,b}:u", and cuts up `text`. Each member gets the group's modifiers. */
static bool add_group(struct event_set *set, char *text, struct error *error)
{
    char *end = strchr(text, '}');
    if (!end || strchr(text + 1, '{') ||
        (end[1] && !(end[1] == ':' && modifiers_are_valid(end + 2))))
        return error_usage(
            error, "'%.80s' is not a group such as {cycles,branches} or {cycles,branches}:u", text);
    if (set->group_count == GROUPS_MAX)
        return error_usage(error, "too many groups: the limit is %d", GROUPS_MAX);
    *end = '\0';
    char item[NAME_SIZE + SPEC_SIZE];
    struct event_mask members = {0};
    for (const char *list = text + 1; event_next_item(&list, ",", item, sizeof item);) {
        text_append(item, sizeof item, "%s", end + 1);
        if (!add_item(set, item, &members, error))
            return false;
    }
    set->groups[set->group_count++] = members;
    return event_mask_count(members) > 0 || error_usage(error, "a group is empty");
}

bool event_set_parse(struct event_set *set, const char *list, struct error *error)
{
    size_t size = strlen(list) + 1;
    char *item = xmalloc(size);
    bool any = false;
    bool ok = true;
    for (; ok && event_next_item(&list, ",", item, size); any = true)
        ok = item[0] == '{' ? add_group(set, item, error)
                            : add_item(set, item, &(struct event_mask){0}, error);
    free(item);
    return ok && (any || error_usage(error, "the list of events is empty"));
}

void event_set_add_weak_group(struct event_set *set, struct event_mask events)
{
    for (size_t i = 0; i < set->weak_group_count; i++)
        if (event_mask_equal(set->weak_groups[i], events))
            return;
    if (set->weak_group_count < WEAK_GROUPS_MAX && event_mask_count(events) > 1)
        set->weak_groups[set->weak_group_count++] = events;
}

static enum lookup find_input(void *set, const char *name, size_t *index, struct error *error)
{
    return event_set_require(set, name, index, error);
}

void event_set_offer_names(void *context, struct nearest *nearest)
{
    const struct event_set *set = context;
    for (size_t i = 0; i < set->length; i++)
        nearest_offer(nearest, set->events[i].name);
    resolve_offer_names(set->resolver, nearest);
}

bool event_set_compile(struct event_set *set, const struct formula *formula,
                       const struct formulas *others, struct metric *metric, struct error *error)
{
    *metric = (struct metric){0};
    if (!formula_compile(formula, others,
                         &(struct formula_inputs){find_input, event_set_offer_names, set}, metric,
                         error))
        return false;
    event_set_add_weak_group(set, metric->events);
    return true;
}

void event_set_truncate(struct event_set *set, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->weak_group_count; i++)
        if (event_mask_next(set->weak_groups[i], length) == EVENTS_MAX)
            set->weak_groups[kept++] = set->weak_groups[i];
    set->weak_group_count = kept;
    set->length = length;
}

bool event_set_can_count(const struct event_set *set, struct event_mask events)
{
    FOR_EACH_EVENT (i, events)
        if (i < set->length && !set->events[i].countable)
            return false;
    return true;
}

bool event_set_has_tracepoint(const struct event_set *set)
{
    for (size_t i = 0; i < set->length; i++)
        if (set->events[i].countable &&
            set->events[i].terms[0].encoding.type == PERF_TYPE_TRACEPOINT)
            return true;
    return false;
}
