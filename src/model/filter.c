#include "model/filter.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"
#include "util/user_regex.h"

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

#define BLANKS " \t\n"

struct alternative {
    size_t word; /* the alternatives of one word have the same number */
    bool negated;
    enum field field;
    char text[FILTER_SIZE];
    bool is_regex;
    regex_t regex;
    const void *column; /* set for a comparison */
    bool above;
    bool or_equal;
    double limit;
};

struct matcher {
    struct filter filter;
    enum grouping grouping;
    int64_t duration;
    struct list alternatives;
    struct error fault;
};

/* A second colon makes the prefix a part of a name, as in object::method. */
static bool take_prefix(const char **at, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = strncasecmp(*at, prefix, length) == 0 && (*at)[length] != ':';
    *at += found ? length : 0;
    return found;
}

static bool take_field(const char **at, bool of_functions, enum field *field)
{
    static const char *const prefixes[] = {[FIELD_PID] = "pid:",
                                           [FIELD_USER] = "user:",
                                           [FIELD_CGROUP] = "cgroup:",
                                           [FIELD_PROGRAM] = "program:",
                                           [FIELD_CONTAINER] = "container:",
                                           [FIELD_BOTTLENECK] = "bottleneck:",
                                           [FIELD_OBJECT] = "object:"};
    for (enum field i = FIELD_PID; i <= FIELD_OBJECT; i++) {
        if ((i == FIELD_OBJECT) == of_functions && take_prefix(at, prefixes[i])) {
            *field = i;
            return true;
        }
    }
    return false;
}

static void take_text(const char **at, const char *ends, char text[FILTER_SIZE])
{
    size_t length = strcspn(*at, ends);
    text_copy(text, length + 1, *at);
    *at += length;
}

static void note_fault(struct matcher *matcher, const struct error *fault)
{
    if (!*matcher->fault.message || (fault->kind && !matcher->fault.kind))
        matcher->fault = *fault;
}

/* Returns false, and takes nothing, unless a column's name and `<` or `>` come next. */
static bool take_comparison(struct matcher *matcher, const char **at, struct alternative *into)
{
    const struct filter *filter = &matcher->filter;
    const char *rest = *at;
    char name[FILTER_SIZE];
    char number[FILTER_SIZE];
    struct error fault;
    take_text(&rest, BLANKS "|<>", name);
    rest += strspn(rest, BLANKS);
    if (!filter->columns || !isalpha((unsigned char)*name) || (*rest != '<' && *rest != '>'))
        return false;
    into->above = *rest++ == '>';
    into->or_equal = *rest == '=';
    rest += into->or_equal;
    rest += strspn(rest, BLANKS);
    take_text(&rest, BLANKS "|", number);
    const void *column = filter->columns->find(filter->context, name);
    if (!column && isdigit((unsigned char)*number))
        note_fault(matcher,
                   error_set(&fault, ERROR_NONE,
                             "no numeric column is called '%s', so that word is matched as text",
                             name));
    if (!column)
        return false;
    if (filter->columns->parse(column, number, &into->limit))
        into->column = column;
    else
        note_fault(matcher, error_set(&fault, ERROR_USAGE, "%s needs a number after %c%s%s%s", name,
                                      into->above ? '>' : '<', *number ? ", not '" : "", number,
                                      *number ? "'" : ""));
    *at = rest;
    return true;
}

/* A reference back to a group can take exponential time for each row. */
static bool compile(struct alternative *into, struct error *fault)
{
    for (const char *at = into->text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (isdigit((unsigned char)at[1]))
            return error_usage(fault, "it refers back to a group");
    return regex_compile(&into->regex, into->text, REG_ICASE, fault);
}

/* Returns false if the alternative is empty or faulty. */
static bool take_alternative(struct matcher *matcher, const char **at, struct alternative *into)
{
    struct error fault;
    if (!take_field(at, grouping_is_functions(matcher->grouping), &into->field) &&
        take_comparison(matcher, at, into))
        return into->column;
    into->is_regex = take_prefix(at, "re:");
    take_text(at, into->is_regex ? BLANKS : BLANKS "|", into->text);
    if (!*into->text || !into->is_regex || compile(into, &fault))
        return *into->text;
    note_fault(matcher, error_add_context(&fault, "'%s' is no regular expression", into->text));
    return false;
}

struct matcher *matcher_new(const struct filter *filter, enum grouping grouping, int64_t duration)
{
    struct matcher *matcher = xmalloc(sizeof *matcher);
    *matcher = (struct matcher){*filter, grouping, .duration = duration};
    const char *at = filter->text;
    for (size_t word = 0; *(at += strspn(at, BLANKS)); word++) {
        bool negated = *at == '!';
        enum field field = FIELD_ANY;
        at += negated;
        do {
            struct alternative *next = xmalloc(sizeof *next);
            *next = (struct alternative){word, negated, .field = field};
            bool counts = take_alternative(matcher, &at, next);
            field = next->field;
            if (counts)
                list_add(&matcher->alternatives, next);
            else
                free(next);
        } while (*at == '|' && *++at);
    }
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->alternatives.length; i++) {
        struct alternative *alternative = matcher->alternatives.items[i];
        if (alternative->is_regex)
            regfree(&alternative->regex);
        free(alternative);
    }
    list_free(&matcher->alternatives);
    free(matcher);
}

static bool has_text(const struct alternative *wanted, const char *label)
{
    if (!label || !*label)
        return false;
    return wanted->is_regex ? regexec(&wanted->regex, label, 0, NULL, 0) == 0
                            : unicode_contains(label, wanted->text);
}

/* An unknown value is neither above a limit nor below it. */
static bool passes_limit(const struct matcher *matcher, const struct alternative *wanted,
                         const struct row *row)
{
    const struct filter *filter = &matcher->filter;
    struct value value = filter->columns->value(filter->context, wanted->column, row,
                                                matcher->grouping, matcher->duration);
    int order = COMPARE(value.number, wanted->limit);
    return quality_known(value.quality) &&
           (order == 0 ? wanted->or_equal : (order > 0) == wanted->above);
}

static bool matches(const struct matcher *matcher, const struct alternative *wanted,
                    const struct row *row)
{
    if (wanted->column)
        return passes_limit(matcher, wanted, row);
    const struct filter *filter = &matcher->filter;
    const struct entity *entity = row->entity;
    uint64_t number;
    bool digits = !wanted->is_regex && text_to_unsigned(wanted->text, UINT_MAX, &number);
    bool is_id = digits && entity_is_task(entity) &&
                 (number == (uint64_t)entity->pid || number == (uint64_t)entity->tid);
    switch (wanted->field) {
    case FIELD_PID:
        return is_id;
    case FIELD_USER:
        return digits ? number == entity->uid : has_text(wanted, entity->user);
    case FIELD_CGROUP:
        return has_text(wanted, entity->cgroup);
    case FIELD_PROGRAM:
        return has_text(wanted, entity->program);
    case FIELD_CONTAINER:
        return has_text(wanted, entity->container);
    case FIELD_BOTTLENECK:
        return filter->columns &&
               has_text(wanted, filter->columns->bottleneck(filter->context, row));
    case FIELD_OBJECT:
        return has_text(wanted, entity->object);
    case FIELD_ANY:
        break;
    }
    return is_id || has_text(wanted, entity->name) || has_text(wanted, entity->program) ||
           has_text(wanted, entity->cmdline) ||
           (entity->kind == ENTITY_FUNCTION && has_text(wanted, entity->object)) ||
           (entity->process && has_text(wanted, entity->process->name));
}

bool matcher_test(const struct matcher *matcher, const struct row *row)
{
    const struct list *list = &matcher->alternatives;
    for (size_t i = 0; i < list->length;) {
        const struct alternative *first = list->items[i];
        bool found = false;
        for (; i < list->length && ((struct alternative *)list->items[i])->word == first->word; i++)
            found = found || matches(matcher, list->items[i], row);
        if (found == first->negated)
            return false;
    }
    return true;
}

const struct error *matcher_fault(const struct matcher *matcher)
{
    return &matcher->fault;
}

const void *matcher_column(const struct matcher *matcher, size_t index)
{
    for (size_t i = 0; i < matcher->alternatives.length; i++) {
        const struct alternative *alternative = matcher->alternatives.items[i];
        if (alternative->column && index-- == 0)
            return alternative->column;
    }
    return NULL;
}

bool filter_is_empty(const char *filter)
{
    return !filter[strspn(filter, BLANKS)];
}
