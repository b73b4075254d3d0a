/* Finds the script among the arguments of an interpreter, by the rules of one [interpreter]. */
#pragma once

#include "util/array.h"

/* Each of these is a list of shell patterns. config/schema.c says what they mean. */
enum interpreter_list {
    INTERPRETER_NAMES,
    INTERPRETER_SCRIPTS,
    INTERPRETER_INLINE,
    INTERPRETER_FLAGS,
    INTERPRETER_VALUES,
    INTERPRETER_MODULES,
    INTERPRETER_SUBCOMMAND,
    INTERPRETER_LISTS,
};

struct interpreter {
    struct list lists[INTERPRETER_LISTS];
    bool clusters;
    bool only_scripts;
    bool wrapper;
};

/* The arguments that are left of a command line. Each ends with a zero byte. */
struct arguments {
    const char *at;
    const char *end;
};

/* Returns NULL after the last whole argument. */
const char *arguments_next(struct arguments *arguments);

/* Adds the patterns of `text`, which has blanks between them. */
void interpreter_add_patterns(struct interpreter *interpreter, enum interpreter_list list,
                              const char *text);

bool interpreter_matches(const struct interpreter *interpreter, enum interpreter_list list,
                         const char *text);

/*
 * Returns the path or name of the script, module, jar or class, and moves `arguments` past it.
 * Returns NULL if there is none, or if an unknown option leaves a doubt about which it is.
 */
const char *interpreter_find_script(const struct interpreter *interpreter,
                                    struct arguments *arguments);

void interpreter_free(struct interpreter *interpreter);
