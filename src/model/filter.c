#include "model/filter.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"
#include "util/unicode.h"

enum field {
    FIELD_ANY,
    FIELD_PID,
    FIELD_USER,
    FIELD_CGROUP,
    FIELD_PROGRAM,
    FIELD_CONTAINER,
    FIELD_BOTTLENECK,
    FIELD_OBJECT
};

static const char blanks[] = " \t\n";

/* Moves past a prefix that names a field, if there is one. */
static const char *take_field(const char *text, enum field *field)
{
    static const char *const prefixes[] = {[FIELD_PID] = "pid:",
                                           [FIELD_USER] = "user:",
                                           [FIELD_CGROUP] = "cgroup:",
                                           [FIELD_PROGRAM] = "program:",
                                           [FIELD_CONTAINER] = "container:",
                                           [FIELD_BOTTLENECK] = "bottleneck:"};
    for (enum field i = FIELD_PID; i <= FIELD_BOTTLENECK; i++) {
        size_t length = strlen(prefixes[i]);
        if (strncasecmp(text, prefixes[i], length) == 0) {
            *field = i;
            return text + length;
        }
    }
    return text;
}

/* A second colon makes the prefix a part of a name, as in object::method. */
static const char *take_function_field(const char *text, enum field *field)
{
    static const char prefix[] = "object:";
    size_t length = strlen(prefix);
    if (strncasecmp(text, prefix, length) != 0 || text[length] == ':')
        return text;
    *field = FIELD_OBJECT;
    return text + length;
}

static bool field_matches(const struct filter *filter, enum field field, const char *text,
                          const struct row *row)
{
    const struct entity *entity = row->entity;
    const char *word;
    uint64_t number;
    bool digits = text_to_unsigned(text, UINT_MAX, &number);
    bool is_id = digits && entity_is_task(entity) &&
                 (number == (uint64_t)entity->pid || number == (uint64_t)entity->tid);
    switch (field) {
    case FIELD_PID:
        return is_id;
    case FIELD_USER:
        return digits ? number == entity->uid : unicode_contains(entity->user, text);
    case FIELD_CGROUP:
        return unicode_contains(entity->cgroup, text);
    case FIELD_PROGRAM:
        return unicode_contains(entity->program, text);
    case FIELD_CONTAINER:
        return unicode_contains(entity->container, text);
    case FIELD_BOTTLENECK:
        word = filter->bottleneck ? filter->bottleneck(filter->context, row) : NULL;
        return word && unicode_contains(word, text);
    case FIELD_OBJECT:
        return unicode_contains(entity->object, text);
    case FIELD_ANY:
        break;
    }
    return is_id || unicode_contains(entity->name, text) ||
           unicode_contains(entity->program, text) || unicode_contains(entity->cmdline, text) ||
           (entity->kind == ENTITY_FUNCTION && unicode_contains(entity->object, text)) ||
           (entity->process && unicode_contains(entity->process->name, text));
}

static bool word_matches(const struct filter *filter, const char *word, const struct row *row)
{
    bool negated = *word == '!';
    bool empty = true;
    enum field field = FIELD_ANY;
    char alternative[FILTER_SIZE];
    word += negated;
    while (text_next_item(&word, "|", alternative, sizeof alternative)) {
        const char *text = row->entity->kind == ENTITY_FUNCTION
                               ? take_function_field(alternative, &field)
                               : take_field(alternative, &field);
        if (*text && field_matches(filter, field, text, row))
            return !negated;
        empty &= !*text;
    }
    return negated || empty;
}

bool filter_matches(const struct filter *filter, const struct row *row)
{
    char word[FILTER_SIZE];
    for (const char *text = filter->text; text_next_item(&text, blanks, word, sizeof word);)
        if (!word_matches(filter, word, row))
            return false;
    return true;
}

bool filter_is_empty(const char *filter)
{
    return !filter[strspn(filter, blanks)];
}
