#include "app/shell_quote.h"

#include <string.h>

#include "util/text.h"

void shell_quote_add(struct buffer *line, const char *word)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+/:,=@";
    bool plain = *word && !word[strspn(word, safe)];
    buffer_add(line, plain ? " " : " '");
    /* Even between quotes, fish interprets a backslash and csh interprets '!'. */
    for (; *word; word++)
        buffer_format(line, strchr("'\\!", *word) ? "'\\%c'" : "%c", *word);
    buffer_add(line, plain ? "" : "'");
}

void shell_quote_words(char *text, size_t size, char *const *words)
{
    struct buffer line = {0};
    for (; *words; words++)
        shell_quote_add(&line, *words);
    text_copy(text, size, line.data ? line.data + 1 : "");
    buffer_free(&line);
}
