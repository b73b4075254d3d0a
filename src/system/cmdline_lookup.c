#include "system/cmdline_lookup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/hash_map.h"
#include "util/name_match.h"
#include "util/text.h"

static const char *path_of(char path[PATH_MAX], const struct cmdline_lookup *lookup,
                           const char *file)
{
    text_format(path, PATH_MAX, "%s/%d/%s", lookup->proc_root, (pid_t)lookup->head.key, file);
    return path;
}

/* An exec changes the command before the arguments, so this is asked after they were read. */
static bool has_same_command(const struct cmdline_lookup *lookup)
{
    char path[PATH_MAX];
    char text[128];
    file_read(AT_FDCWD, path_of(path, lookup, "stat"), text, sizeof text);
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    size_t length = strlen(lookup->command);
    return open && close == open + 1 + length && strncmp(open + 1, lookup->command, length) == 0;
}

static void read_executable(const struct cmdline_lookup *lookup, char executable[PATH_MAX])
{
    char path[PATH_MAX];
    ssize_t length = readlink(path_of(path, lookup, "exe"), executable, PATH_MAX - 1);
    executable[MAX(length, 0)] = '\0';
    name_remove_suffix(executable, " (deleted)");
}

static uint64_t hash_arguments(const char *text, size_t length)
{
    uint64_t hash = length;
    for (size_t i = 0; i < length; i += strlen(text + i) + 1)
        hash = hash_mix(hash, text_hash(text + i));
    return hash;
}

/* `size` is what reading the arguments returned. */
static void take_arguments(struct cmdline_lookup *lookup, const char *arguments, ssize_t size)
{
    size_t length = (size_t)MAX(size, 0);
    while (length > 0 && !arguments[length - 1])
        length--;
    uint64_t hash = hash_arguments(arguments, length);
    if (length == 0 || hash == lookup->known_hash || !has_same_command(lookup))
        return;

    char *text = lookup->found.text = memcpy(xmalloc(length + 1), arguments, length + 1);
    for (size_t i = 0; i < length; i++)
        if (!text[i])
            text[i] = ' ';
    char executable[PATH_MAX] = "";
    if (strlen(lookup->command) == COMMAND_LENGTH_MAX || strpbrk(lookup->command, " :"))
        read_executable(lookup, executable);
    /* An argument that was cut must lack its zero, so that it is not taken for a whole one. */
    const char *end = arguments + (size < ARGUMENTS_SIZE - 1 ? length + 1 : (size_t)size);
    char program[PROGRAM_SIZE];
    program_rules_apply(
        lookup->rules, &(struct program_clues){lookup->command, {arguments, end}, text, executable},
        program);
    /* A title is one text with spaces, or leaves the rest of the old arguments as zeros. */
    bool is_title = (size_t)size != length + 1 || strchr(arguments, ' ');
    text[MIN(length, (size_t)CMDLINE_SIZE - 1)] = '\0';
    lookup->found.program = xstrdup(program);
    lookup->found.text = xstrdup(text);
    lookup->found.hash = hash;
    lookup->found.is_title = is_title;
    free(text);
}

/* Few command lines are long, and only those get a large buffer. */
static void run(struct slow_lookup *head)
{
    struct cmdline_lookup *lookup = (struct cmdline_lookup *)head;
    char path[PATH_MAX];
    char usual[CMDLINE_SIZE];
    ssize_t size = file_read(AT_FDCWD, path_of(path, lookup, "cmdline"), usual, sizeof usual);
    char *large = size < CMDLINE_SIZE - 1 ? NULL : xmalloc(ARGUMENTS_SIZE);
    if (large)
        size = file_read(AT_FDCWD, path, large, ARGUMENTS_SIZE);
    take_arguments(lookup, large ? large : usual, size);
    free(large);
}

struct cmdline cmdline_copy(const struct cmdline *cmdline)
{
    struct cmdline copy = *cmdline;
    copy.text = copy.text ? xstrdup(copy.text) : NULL;
    copy.program = copy.program ? xstrdup(copy.program) : NULL;
    return copy;
}

void cmdline_free(struct cmdline *cmdline)
{
    free(cmdline->text);
    free(cmdline->program);
    *cmdline = (struct cmdline){0};
}

static void destroy(struct slow_lookup *head)
{
    struct cmdline_lookup *lookup = (struct cmdline_lookup *)head;
    cmdline_free(&lookup->found);
    program_rules_release(lookup->rules);
    free(lookup);
}

struct cmdline_lookup *cmdline_lookup_submit(struct lookup_pool *pool, const char *proc_root,
                                             struct program_rules *rules,
                                             const struct entity *process, uint64_t known_hash)
{
    struct cmdline_lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct cmdline_lookup){{run, destroy, .key = (uint64_t)process->pid},
                                      proc_root,
                                      program_rules_retain(rules),
                                      .known_hash = known_hash};
    text_copy(lookup->command, sizeof lookup->command, process->name);
    return lookup_submit(pool, &lookup->head) ? lookup : NULL;
}
