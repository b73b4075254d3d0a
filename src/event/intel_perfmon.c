#include "event/intel_perfmon.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/user_text_file.h"

/* The fields of the event select register. */
static const struct field {
    const char *key;
    int shift;
    uint64_t max;
} fields[] = {
    {"EventCode", 0, 0xff}, {"UMask", 8, 0xff},     {"EdgeDetect", 18, 1},
    {"AnyThread", 21, 1},   {"Invert", 23, 1},      {"CounterMask", 24, 0xff},
    {"Equal", 36, 1},       {"UMaskExt", 40, 0xff},
};

enum { SELECT_MASK = 0xffff, FIXED_MAX = 16, OLD_FIXED_BASE = 32 };

static const json_t *get_ignoring_case(json_t *object, const char *key)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) if (strcasecmp(name, key) == 0) return value;
    return NULL;
}

/* Returns a string or a number as text. A missing key gives "", and any other type gives "?". */
static const char *text_of(json_t *object, const char *key, char digits[32])
{
    const json_t *value = get_ignoring_case(object, key);
    if (json_is_integer(value) || json_is_boolean(value)) {
        text_format(digits, 32, "%lld",
                    json_is_true(value) ? 1 : (long long)json_integer_value(value));
        return digits;
    }
    if (!value || json_is_null(value))
        return "";
    return json_is_string(value)
               ? json_string_value(value) + strspn(json_string_value(value), " \t")
               : "?";
}

/* Of a list such as "0xB7, 0xBB" this reads the first. The kernel tries the second by itself. */
static bool number_of(json_t *object, const char *key, uint64_t max, uint64_t *number,
                      struct error *error)
{
    char digits[32];
    const char *text = text_of(object, key, digits);
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    end += strspn(end, " \t");
    if (strcasecmp(text, "null") == 0 ||
        (!errno && *text != '-' && (!*end || *end == ',') && *number <= max))
        return true;
    return error_usage(error, "its %s is '%s', not a number up to %#" PRIx64, key, text, max);
}

/* Parses "0,1,2,3", "Fixed counter 1", or in older files "32" for the first fixed counter. */
static bool parse_counters(const char *list, struct constraint *constraint, struct error *error)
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
 * The files give an event of a fixed counter the code 0, and the counter's number, from 1, as its
 * umask. For the first two fixed counters, and the three top-down counters of the E-cores, this
 * substitutes the code that the event has on a general counter, which every kernel accepts.
 */
static void encode_fixed_counter(struct perfmon_event *event)
{
    enum { INSTRUCTIONS = 0xc0, CYCLES = 0x3c };
    static const uint16_t general_codes[] = {
        [1] = INSTRUCTIONS, [2] = CYCLES, [5] = 0x73, [6] = 0x19c, [7] = 0x2c2};
    uint64_t select = event->config & SELECT_MASK;
    if (select == 0 && event->constraint.fixed) {
        /* The oldest files give no umask, and number the fixed counters from 1. */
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

static bool parse_encoding(json_t *object, bool smt, struct perfmon_event *event,
                           struct error *error)
{
    char digits[32];
    uint64_t number;
    if (!*text_of(object, "EventCode", digits))
        return error_usage(error, "it has no EventCode");
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (!number_of(object, field->key, field->max, &number, error))
            return false;
        event->config |= number << field->shift;
    }
    const char *counters =
        !smt && get_ignoring_case(object, "CounterHTOff") ? "CounterHTOff" : "Counter";
    if (!parse_counters(text_of(object, counters, digits), &event->constraint, error) ||
        !number_of(object, "MSRIndex", UINT32_MAX, &number, error) ||
        !number_of(object, "MSRValue", UINT64_MAX, &event->config1, error))
        return false;
    event->constraint.extra_reg = (uint32_t)number;
    event->constraint.has_second_reg = strchr(text_of(object, "MSRIndex", digits), ',') != NULL;
    event->config1 = number ? event->config1 : 0;
    return true;
}

static bool parse_event(struct perfmon *file, json_t *object, bool smt, struct error *error)
{
    char digits[32];
    struct perfmon_event *event = &file->events[file->length++];
    event->name = xstrdup(text_of(object, "EventName", digits));
    event->help = xstrdup(text_of(object, "BriefDescription", digits));
    for (size_t end = strlen(event->help); end > 0 && event->help[end - 1] == ' ';)
        event->help[--end] = '\0';
    event->name[strcspn(event->name, " \t")] = '\0';
    if (!*event->name)
        return error_usage(error, "event number %zu has no EventName", file->length);
    event->uncore = *text_of(object, "Unit", digits) &&
                    strncasecmp(text_of(object, "Unit", digits), "cpu", 3) != 0;
    if (event->uncore)
        return true;
    if (!parse_encoding(object, smt, event, error))
        return error_context(error, "%s", event->name);
    file->counters.general |= event->constraint.general;
    encode_fixed_counter(event);
    file->counters.fixed |= event->constraint.fixed;
    return true;
}

static bool parse_events(struct perfmon *file, json_t *root, bool smt, struct error *error)
{
    const json_t *events = json_is_object(root) ? get_ignoring_case(root, "Events") : root;
    if (json_array_size(events) == 0)
        return error_usage(error, "it has no array of events, at the top or under \"Events\"");
    file->events = xcalloc(json_array_size(events), sizeof *file->events);
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!parse_event(file, json_array_get(events, i), smt, error))
            return false;
    return true;
}

bool perfmon_load(struct perfmon *file, const char *path, bool smt, struct error *error)
{
    struct buffer text = {0};
    json_error_t json_error;
    bool readable = user_text_file_read(path, PERFMON_BYTES_MAX, &text, error);
    json_t *root = readable ? json_loadb(text.data, text.length, 0, &json_error) : NULL;
    buffer_free(&text);
    if (!root)
        return readable && error_usage(error, "%s:%d: it is not JSON: %s", path, json_error.line,
                                       json_error.text);
    bool parsed = parse_events(file, root, smt, error) || error_context(error, "%s", path);
    json_decref(root);
    return parsed;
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
        struct encoding *encoding = event_use_one_counter(event);
        *encoding = (struct encoding){PERF_TYPE_RAW, at->config, at->config1, .hardware = true,
                                      .constraint = at->constraint};
        text_copy(encoding->native, sizeof encoding->native, at->name);
        text_copy(event->help, sizeof event->help, at->help);
        if (at->uncore)
            event_mark_unsupported(event, REASON_UNCORE);
        return true;
    }
    return false;
}

void perfmon_list(const struct perfmon *file, const struct lister *lister)
{
    for (size_t i = 0; i < file->length; i++)
        lister->take(lister->context, file->events[i].name, "file", file->events[i].help);
}
