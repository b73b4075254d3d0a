/*
 * Decides what a process is called, from its command and its command line. Arguments can be secret,
 * so the only one that may become a name is an interpreter's script. See doc/names.md.
 */
#pragma once

#include <regex.h>
#include <stdatomic.h>

#include "data/interpreter.h"

/* A program's name is as long as a file's name can be. The kernel cuts a command after 15 bytes. */
enum { PROGRAM_SIZE = 256, COMMAND_LENGTH_MAX = 15 };

/* A [program] section. */
struct program_match {
    char name[PROGRAM_SIZE];
    regex_t regex;
};

/* The rules never change once they are built. A stuck lookup may hold them until pmctop exits. */
struct program_rules {
    struct list matches; /* in both lists, the first rule that fits wins */
    struct list interpreters;
    atomic_uint references;
};

struct program_rules *program_rules_new(void);
struct program_rules *program_rules_retain(struct program_rules *rules);
void program_rules_release(struct program_rules *rules);

struct program_clues {
    const char *command;
    struct arguments arguments;
    const char *cmdline;    /* the same, with spaces between them */
    const char *executable; /* its path, or empty. Only a command that was cut needs it. */
};

/* A command can be the start of a title. Returns its name: `command` itself, or else `program`. */
const char *program_of_command(const char *command, char program[PROGRAM_SIZE]);

void program_rules_apply(const struct program_rules *rules, const struct program_clues *clues,
                         char program[PROGRAM_SIZE]);

/* Whether a process with this command is likely enough to be `program` that it must be asked. */
bool program_rules_suggest(const struct program_rules *rules, const char *command,
                           const char *program);
