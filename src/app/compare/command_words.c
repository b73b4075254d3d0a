#include "app/compare/command_words.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "util/alloc.h"
#include "util/text.h"

/* Otherwise the name is one of the shell's own commands, an assignment, or a mistake. */
static bool is_program(const char *name)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    if (strchr(name, '/'))
        return access(name, X_OK) == 0;
    for (const char *list = getenv("PATH"); list && text_next_item(&list, ":", folder, PATH_MAX);) {
        text_format(path, sizeof path, "%s/%s", folder, name);
        if (access(path, X_OK) == 0)
            return true;
    }
    return false;
}

static bool split(const char *command, wordexp_t *words)
{
    int failure = wordexp(command, words, WRDE_NOCMD);
    if (failure == WRDE_NOSPACE)
        out_of_memory();
    return !failure;
}

bool command_needs_shell(const char *command)
{
    wordexp_t words;
    /* What these expand to can change from one run to the next. */
    if (strpbrk(command, "$`*?[#~") || !split(command, &words))
        return true;
    bool plain = words.we_wordc > 0 && is_program(words.we_wordv[0]);
    wordfree(&words);
    return !plain;
}

struct list command_words(const char *command, bool shell)
{
    struct list list = {0};
    wordexp_t words;
    if (!shell && split(command, &words)) {
        for (size_t i = 0; i < words.we_wordc; i++)
            list_add(&list, xstrdup(words.we_wordv[i]));
        wordfree(&words);
    } else {
        list_add(&list, xstrdup("/bin/sh"));
        list_add(&list, xstrdup("-c"));
        list_add(&list, xstrdup(command));
    }
    list_add(&list, NULL);
    return list;
}

void command_words_free(struct list *words)
{
    for (size_t i = 0; i < words->length; i++)
        free(words->items[i]);
    list_free(words);
}
