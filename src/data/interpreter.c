#include "data/interpreter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* No real cluster of options is longer, and each of its letters costs a search. */
enum { CLUSTER_MAX = 32, OPTION_SIZE = 64 };

const char *arguments_next(struct arguments *arguments)
{
    const char *argument = arguments->at;
    const char *zero = memchr(argument, '\0', (size_t)(arguments->end - argument));
    arguments->at = zero ? zero + 1 : arguments->end;
    return zero ? argument : NULL;
}

void interpreter_add_patterns(struct interpreter *interpreter, enum interpreter_list list,
                              const char *text)
{
    while (text && *(text += strspn(text, " \t"))) {
        size_t length = strcspn(text, " \t");
        list_add(&interpreter->lists[list], memcpy(xcalloc(1, length + 1), text, length));
        text += length;
    }
}

bool interpreter_matches(const struct interpreter *interpreter, enum interpreter_list list,
                         const char *text)
{
    for (size_t i = 0; i < interpreter->lists[list].length; i++) {
        const char *pattern = interpreter->lists[list].items[i];
        /* Most patterns differ in their first byte, and fnmatch is slow to find that out. */
        if ((*pattern == *text || strchr("*?[\\", *pattern)) && fnmatch(pattern, text, 0) == 0)
            return true;
    }
    return false;
}

enum meaning { MEANS_UNKNOWN, MEANS_INLINE, MEANS_FLAG, MEANS_VALUE, MEANS_MODULE };

static enum meaning meaning_of(const struct interpreter *interpreter, const char *option)
{
    if (interpreter_matches(interpreter, INTERPRETER_INLINE, option))
        return MEANS_INLINE;
    if (interpreter_matches(interpreter, INTERPRETER_MODULES, option))
        return MEANS_MODULE;
    if (interpreter_matches(interpreter, INTERPRETER_VALUES, option))
        return MEANS_VALUE;
    return interpreter_matches(interpreter, INTERPRETER_FLAGS, option) ? MEANS_FLAG : MEANS_UNKNOWN;
}

/* Reads -abc as -a -bc, or as -a with the value bc. The last option decides the meaning. */
static enum meaning read_cluster(const struct interpreter *interpreter, const char *cluster,
                                 const char **value)
{
    char option[OPTION_SIZE] = {cluster[0]};
    for (const char *rest = cluster + 1; rest[0] && rest[1] && rest - cluster < CLUSTER_MAX;) {
        enum meaning meaning = meaning_of(interpreter, (char[]){cluster[0], *rest++, '\0'});
        if (meaning != MEANS_FLAG) {
            *value = rest;
            return meaning;
        }
        *(char *)mempcpy(option + 1, rest, strnlen(rest, sizeof option - 2)) = '\0';
        meaning = meaning_of(interpreter, option);
        if (meaning != MEANS_UNKNOWN)
            return meaning;
    }
    return MEANS_UNKNOWN;
}

/* Sets `value` if the option's value is a part of the same argument. */
static enum meaning read_option(const struct interpreter *interpreter, const char *argument,
                                const char **value)
{
    const char *equals = strncmp(argument, "--", 2) == 0 ? strchr(argument, '=') : NULL;
    if (equals && equals - argument < OPTION_SIZE) {
        char option[OPTION_SIZE] = "";
        memcpy(option, argument, (size_t)(equals - argument));
        enum meaning meaning = meaning_of(interpreter, option);
        if (meaning == MEANS_VALUE || meaning == MEANS_MODULE) {
            *value = equals + 1;
            return meaning;
        }
    }
    enum meaning meaning = meaning_of(interpreter, argument);
    bool is_cluster = interpreter->clusters && (argument[0] == '-' || argument[0] == '+') &&
                      argument[1] && argument[1] != '-';
    return meaning == MEANS_UNKNOWN && is_cluster ? read_cluster(interpreter, argument, value)
                                                  : meaning;
}

static const char *find_operand(const struct interpreter *interpreter, struct arguments *arguments)
{
    for (const char *argument; (argument = arguments_next(arguments));) {
        const char *value = NULL;
        enum meaning meaning = read_option(interpreter, argument, &value);
        if (meaning == MEANS_INLINE)
            return NULL;
        if (meaning == MEANS_UNKNOWN)
            return strcmp(argument, "--") == 0 ? arguments_next(arguments) : argument;
        if (meaning != MEANS_FLAG && !value)
            value = arguments_next(arguments);
        if (meaning == MEANS_MODULE)
            return value;
    }
    return NULL;
}

const char *interpreter_find_script(const struct interpreter *interpreter,
                                    struct arguments *arguments)
{
    if (interpreter->lists[INTERPRETER_SUBCOMMAND].length > 0) {
        const char *first = arguments_next(arguments);
        if (!first || !interpreter_matches(interpreter, INTERPRETER_SUBCOMMAND, first))
            return NULL;
    }
    const char *script = find_operand(interpreter, arguments);
    /* An unknown option ends up here, and so does code from a pipe, whose name says nothing. */
    if (!script || *script == '-' || *script == '+' || strcmp(script, "/dev/stdin") == 0 ||
        fnmatch("/*/fd/[0-9]*", script, 0) == 0)
        return NULL;
    /* `bundle exec` also takes a whole command line as one argument. */
    if (interpreter->wrapper && strpbrk(script, " \t\n"))
        return NULL;
    bool fits =
        !interpreter->only_scripts || interpreter_matches(interpreter, INTERPRETER_SCRIPTS, script);
    return fits ? script : NULL;
}

void interpreter_free(struct interpreter *interpreter)
{
    for (struct list *list = interpreter->lists; list < interpreter->lists + INTERPRETER_LISTS;
         list++) {
        for (size_t i = 0; i < list->length; i++)
            free(list->items[i]);
        list_free(list);
    }
    free(interpreter);
}
