#include "data/notice.h"

#include <string.h>

#include "util/text.h"

void notice_format(char line[NOTICE_SIZE], const struct notice *notice)
{
    text_format(line, NOTICE_SIZE, "%s%s%s%s%s", notice->text, *notice->fix ? " " : "", notice->fix,
                *notice->risk ? " " : "", notice->risk);
}

/* Moves the end of `from` to `to`, from the word after the blank that `mark` begins with. */
static void split_at(char from[NOTICE_SIZE], const char *mark, char to[NOTICE_SIZE])
{
    char *blank = strstr(from, mark);
    if (!blank)
        return;
    text_copy(to, NOTICE_SIZE, blank + 1);
    *blank = '\0';
}

struct notice notice_parse(enum notice_code code, const char *line)
{
    struct notice notice = {.code = code};
    text_copy(notice.text, sizeof notice.text, line);
    split_at(notice.text, " Fix", notice.fix);
    split_at(notice.fix, " (risk", notice.risk);
    return notice;
}
