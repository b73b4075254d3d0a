#include "util/user_regex.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* regcomp copies what {9} or + repeats. */
bool regex_repeats_too_much(const char *text)
{
    double product = 1;
    for (const char *at = text; *at; at++)
        product *= at[1] == '+' && strchr(")}*+?", *at) ? 2 : 1;
    for (; (text = strchr(text, '{')); text++) {
        char *end;
        double least = (double)strtoul(text + 1, &end, 10);
        double most = *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0;
        product *= MAX(MAX(least, most), 1);
    }
    return product > REGEX_REPEATS_MAX;
}

bool regex_compile(regex_t *regex, const char *text, int flags, struct error *error)
{
    char reason[128];
    if (regex_repeats_too_much(text))
        return error_usage(error, "its repeats may multiply to at most %d", REGEX_REPEATS_MAX);
    int failure = regcomp(regex, text, REG_EXTENDED | REG_NOSUB | flags);
    if (failure == REG_ESPACE)
        out_of_memory();
    if (!failure)
        return true;
    regerror(failure, regex, reason, sizeof reason);
    return error_usage(error, "%s", reason);
}
