#include "event/intel_perfmon.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/text_file.h"

/* The fields of the event select register. */
static const struct field {
    const char *key;
    int shift;
    uint64_t most;
} fields[] = {
    {"EventCode", 0, 0xff}, {"UMask", 8, 0xff},     {"EdgeDetect", 18, 1},
    {"AnyThread", 21, 1},   {"Invert", 23, 1},      {"CounterMask", 24, 0xff},
    {"Equal", 36, 1},       {"UMaskExt", 40, 0xff},
};

enum {
    SELECT_MASK = 0xffff,
    INSTRUCTIONS = 0xc0,
    CYCLES = 0x3c,
    FIXED_MAX = 16,
    OLD_FIXED_BASE = 32
};

static const json_t *member(json_t *object, const char *key)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) if (strcasecmp(name, key) == 0) return value;
    return NULL;
}

/* The text of a string or a number; "" for what is missing, and "?" for anything else. */
static const char *text_of(json_t *object, const char *key, char room[32])
{
    const json_t *value = member(object, key);
    if (json_is_integer(value) || json_is_boolean(value)) {
        text_format(room, 32, "%lld",
                    json_is_true(value) ? 1 : (long long)json_integer_value(value));
        return room;
    }
    if (!value || json_is_null(value))
        return "";
    return json_is_string(value)
               ? json_string_value(value) + strspn(json_string_value(value), " \t")
               : "?";
}

/* Of a list, as "0xB7, 0xBB" is, the first: the kernel turns to the second by itself. */
static bool number_of(json_t *object, const char *key, uint64_t most, uint64_t *number,
                      struct error *error)
{
    char room[32];
    const char *text = text_of(object, key, room);
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    end += strspn(end, " \t");
    if (strcasecmp(text, "null") == 0 ||
        (!errno && *text != '-' && (!*end || *end == ',') && *number <= most))
        return true;
    return error_usage(error, "its %s is '%s', not a number up to %#" PRIx64, key, text, most);
}

/* "0,1,2,3", "Fixed counter 1", or in older files "32" for the first fixed one. */
static bool take_counters(const char *list, struct constraint *constraint, struct error *error)
{
    static const char fixed[] = "fixed counter";
    char item[32];
    while (text_next_item(&list, ",", item, sizeof item)) {
        bool named = strncasecmp(item, fixed, strlen(fixed)) == 0;
        const char *digits = item + (named ? strlen(fixed) + strspn(item + strlen(fixed), " ") : 0);
        uint64_t number;
        if (!text_to_unsigned(digits, named ? FIXED_MAX - 1 : OLD_FIXED_BASE + FIXED_MAX - 1,
                              &number))
            return error_usage(error, "its Counter has '%s', which is no counter", item);
        *(named || number >= OLD_FIXED_BASE ? &constraint->fixed : &constraint->general) |=
            1U << number % 32;
    }
    return true;
}

/*
 * An event of a fixed counter has the code 0 and that counter's number, from 1, as its mask. Every
 * kernel takes the first two, and the three for top-down of the smaller cores, by the codes that
 * they have on a general counter.
 */
static void settle_fixed(struct perfmon_event *event)
{
    static const uint16_t general_codes[] = {
        [1] = INSTRUCTIONS, [2] = CYCLES, [5] = 0x73, [6] = 0x19c, [7] = 0x2c2};
    uint64_t select = event->config & SELECT_MASK;
    if (select == 0 && event->constraint.fixed) {
        /* The oldest files have no mask there, and number the counters from 1. */
        select = (uint64_t)__builtin_ctz(event->constraint.fixed) << 8;
        event->config |= select;
    }
    size_t counter = select >> 8;
    if (select & 0xff || counter == 0 || counter > FIXED_MAX)
        return;
    uint16_t code = counter < COUNT_OF(general_codes) ? general_codes[counter] : 0;
    if (code)
        event->config = (event->config & ~(uint64_t)SELECT_MASK) | code;
    event->constraint = (struct constraint){code ? UINT32_MAX : 0, 1U << (counter - 1), 0, false};
}

static bool take_encoding(json_t *object, bool smt, struct perfmon_event *event,
                          struct error *error)
{
    char room[32];
    uint64_t number;
    if (!*text_of(object, "EventCode", room))
        return error_usage(error, "it has no EventCode");
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (!number_of(object, field->key, field->most, &number, error))
            return false;
        event->config |= number << field->shift;
    }
    const char *counters = !smt && member(object, "CounterHTOff") ? "CounterHTOff" : "Counter";
    if (!take_counters(text_of(object, counters, room), &event->constraint, error) ||
        !number_of(object, "MSRIndex", UINT32_MAX, &number, error) ||
        !number_of(object, "MSRValue", UINT64_MAX, &event->config1, error))
        return false;
    event->constraint.extra = (uint32_t)number;
    event->constraint.two_extras = strchr(text_of(object, "MSRIndex", room), ',') != NULL;
    event->config1 = number ? event->config1 : 0;
    return true;
}

static bool take_event(struct perfmon *file, json_t *object, bool smt, struct error *error)
{
    char room[32];
    struct perfmon_event *event = &file->events[file->length++];
    event->name = xstrdup(text_of(object, "EventName", room));
    event->help = xstrdup(text_of(object, "BriefDescription", room));
    for (size_t end = strlen(event->help); end > 0 && event->help[end - 1] == ' ';)
        event->help[--end] = '\0';
    event->name[strcspn(event->name, " \t")] = '\0';
    if (!*event->name)
        return error_usage(error, "event number %zu has no EventName", file->length);
    event->uncore =
        *text_of(object, "Unit", room) && strncasecmp(text_of(object, "Unit", room), "cpu", 3) != 0;
    if (event->uncore)
        return true;
    if (!take_encoding(object, smt, event, error))
        return error_context(error, "%s", event->name);
    file->counters.general |= event->constraint.general;
    settle_fixed(event);
    file->counters.fixed |= event->constraint.fixed;
    return true;
}

static bool take_events(struct perfmon *file, json_t *root, bool smt, struct error *error)
{
    const json_t *events = json_is_object(root) ? member(root, "Events") : root;
    if (json_array_size(events) == 0)
        return error_usage(error, "it has no array of events, at the top or under \"Events\"");
    file->events = xcalloc(json_array_size(events), sizeof *file->events);
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!take_event(file, json_array_get(events, i), smt, error))
            return false;
    return true;
}

bool perfmon_load(struct perfmon *file, const char *path, bool smt, struct error *error)
{
    struct buffer text = {0};
    /* Jansson 2.14 writes past its buffer if an allocation returns NULL. */
    json_set_alloc_funcs(xmalloc, free);
    json_error_t fault;
    bool readable = text_file_read(path, PERFMON_BYTES_MAX, &text, error);
    json_t *root = readable ? json_loadb(text.data, text.length, 0, &fault) : NULL;
    buffer_free(&text);
    if (!root)
        return readable &&
               error_usage(error, "%s:%d: it is not JSON: %s", path, fault.line, fault.text);
    bool taken = take_events(file, root, smt, error) || error_context(error, "%s", path);
    json_decref(root);
    return taken;
}

void perfmon_free(struct perfmon *file)
{
    for (size_t i = 0; i < file->length; i++) {
        free(file->events[i].name);
        free(file->events[i].help);
    }
    free(file->events);
    *file = (struct perfmon){0};
}

bool perfmon_resolve(const struct perfmon *file, const char *name, struct event *event)
{
    char wanted[NAME_SIZE];
    name_to_key(wanted, name);
    for (const struct perfmon_event *at = file->events; at && at < file->events + file->length;
         at++) {
        char key[NAME_SIZE];
        name_to_key(key, at->name);
        if (strcmp(key, wanted) != 0)
            continue;
        struct encoding *encoding = event_single(event);
        *encoding = (struct encoding){PERF_TYPE_RAW, at->config, at->config1, .hardware = true,
                                      .constraint = at->constraint};
        text_copy(encoding->native, sizeof encoding->native, at->name);
        text_copy(event->help, sizeof event->help, at->help);
        if (at->uncore)
            event_obstruct(event, OBSTACLE_UNCORE);
        return true;
    }
    return false;
}

void perfmon_list(const struct perfmon *file, const struct lister *lister)
{
    for (size_t i = 0; i < file->length; i++)
        lister->take(lister->context, file->events[i].name, "file", file->events[i].help);
}
