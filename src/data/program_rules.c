#include "data/program_rules.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { WRAPPERS_MAX = 4 };

struct program_rules *program_rules_new(void)
{
    return program_rules_retain(xcalloc(1, sizeof(struct program_rules)));
}

struct program_rules *program_rules_retain(struct program_rules *rules)
{
    atomic_fetch_add(&rules->references, 1);
    return rules;
}

void program_rules_release(struct program_rules *rules)
{
    if (!rules || atomic_fetch_sub(&rules->references, 1) > 1)
        return;
    for (size_t i = 0; i < rules->matches.length; i++) {
        regfree(&((struct program_match *)rules->matches.items[i])->regex);
        free(rules->matches.items[i]);
    }
    for (size_t i = 0; i < rules->interpreters.length; i++)
        interpreter_free(rules->interpreters.items[i]);
    list_free(&rules->matches);
    list_free(&rules->interpreters);
    free(rules);
}

static const struct interpreter *find_interpreter(const struct program_rules *rules,
                                                  const char *name)
{
    for (size_t i = 0; i < rules->interpreters.length; i++)
        if (interpreter_matches(rules->interpreters.items[i], INTERPRETER_NAMES, name))
            return rules->interpreters.items[i];
    return NULL;
}

/* Copies the last part of the first `length` bytes of a path, unless that part is no name. */
static bool copy_file_name(char name[PROGRAM_SIZE], const char *path, size_t length)
{
    while (length > 0 && path[length - 1] == '/')
        length--;
    const char *slash = memrchr(path, '/', length);
    const char *start = slash ? slash + 1 : path;
    length -= (size_t)(start - path);
    if (length >= PROGRAM_SIZE || strspn(start, ".") >= length)
        return false;
    *(char *)mempcpy(name, start, length) = '\0';
    return true;
}

/* Whether `command` is what the kernel would make of the name of this file. */
static bool is_command_of(const char *command, const char *file)
{
    return strncmp(file, command, COMMAND_LENGTH_MAX) == 0;
}

/* A wrapper's script can be an interpreter in turn, and so can a script that is a wrapper. */
static bool name_by_script(const struct program_rules *rules, const struct interpreter *interpreter,
                           struct arguments arguments, char program[PROGRAM_SIZE])
{
    bool found = false;
    for (int depth = 0; interpreter && depth <= WRAPPERS_MAX; depth++) {
        const char *script = interpreter_find_script(interpreter, &arguments);
        if (!script || !copy_file_name(program, script, strlen(script)))
            break;
        found = true;
        const struct interpreter *next = find_interpreter(rules, program);
        interpreter = next && (next->wrapper || interpreter->wrapper) ? next : NULL;
    }
    return found;
}

/*
 * The kernel starts a script with #! as INTERPRETER [OPTION] SCRIPT, and names the process after
 * the script. That gives its whole name even if no rule knows the interpreter.
 */
static bool name_by_shebang(const char *command, struct arguments arguments,
                            char program[PROGRAM_SIZE])
{
    const char *argument;
    for (int i = 0; i < 2 && (argument = arguments_next(&arguments)); i++)
        if (strchr(argument, '/') && copy_file_name(program, argument, strlen(argument)) &&
            is_command_of(command, program))
            return true;
    return false;
}

/*
 * The first argument is the path of the executable, or else a title, which can go on with anything
 * after a space or a colon. Only the executable itself proves that a name has one of those.
 */
static bool name_by_title(const struct program_clues *clues, const char *title,
                          const char *executable, char program[PROGRAM_SIZE])
{
    const char *command = clues->command;
    size_t length = strcspn(title, " :");
    if (!copy_file_name(program, title, length))
        return false;
    if (is_command_of(command, program))
        return !title[length] || !*executable || !strstr(title, executable);
    bool is_labelled = title[length] == ':' && title[length + 1] == ' ' && *title != '/';
    return is_labelled || (is_command_of(command, title) && !*executable);
}

static bool name_by_arguments(const struct program_rules *rules, const struct program_clues *clues,
                              char program[PROGRAM_SIZE])
{
    const char *command = clues->command;
    struct arguments arguments = clues->arguments;
    const char *first = arguments_next(&arguments);
    char file[PROGRAM_SIZE] = "";
    char executable[PROGRAM_SIZE] = "";
    if (!first)
        return false;
    first += *first == '-'; /* the mark of a login shell */
    copy_file_name(file, first, strlen(first));
    /* The last slash of a title can be in any of its arguments. */
    const struct interpreter *of_command = find_interpreter(rules, command);
    const struct interpreter *interpreter = find_interpreter(rules, file);
    if (strchr(first, ' ') && !is_command_of(command, file) && interpreter != of_command)
        interpreter = NULL;
    if (interpreter && name_by_script(rules, interpreter, arguments, program))
        return true;

    copy_file_name(executable, clues->executable, strlen(clues->executable));
    if (!is_command_of(command, executable))
        executable[0] = '\0';
    if (name_by_title(clues, first, executable, program))
        return true;
    /* An interpreter that gives itself a title need not change its command. */
    if (of_command)
        return copy_file_name(program, first, strcspn(first, interpreter ? "" : " :"));
    if (*executable)
        return copy_file_name(program, executable, strlen(executable));
    return name_by_shebang(command, arguments, program);
}

/* Words with capitals, such as "Web Content", are a name and not a title with arguments. */
static bool is_proper_name(const char *command)
{
    for (const char *at = command; *at; at++)
        if (at == command || at[-1] == ' ' ? !isupper((unsigned char)*at)
                                           : !isalpha((unsigned char)*at) && *at != ' ')
            return false;
    return true;
}

const char *program_of_command(const char *command, char program[PROGRAM_SIZE])
{
    size_t length = strcspn(command, " :");
    bool is_title = (command[length] || strspn(command, "./") > 0) && !is_proper_name(command);
    return is_title && copy_file_name(program, command, length) ? program : command;
}

void program_rules_apply(const struct program_rules *rules, const struct program_clues *clues,
                         char program[PROGRAM_SIZE])
{
    for (size_t i = 0; i < rules->matches.length; i++) {
        const struct program_match *match = rules->matches.items[i];
        if (regexec(&match->regex, clues->cmdline, 0, NULL, 0) == 0) {
            text_copy(program, PROGRAM_SIZE, match->name);
            return;
        }
    }
    if (!name_by_arguments(rules, clues, program) &&
        program_of_command(clues->command, program) != program)
        text_copy(program, PROGRAM_SIZE, clues->command);
}

bool program_rules_suggest(const struct program_rules *rules, const char *command,
                           const char *program)
{
    const struct interpreter *interpreter = find_interpreter(rules, command);
    return is_command_of(command, program) ||
           (interpreter && interpreter_matches(interpreter, INTERPRETER_SCRIPTS, program));
}
