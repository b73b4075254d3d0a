#include "util/name_match.h"

#include <string.h>

#include "util/text.h"

/* tolower would not do: in a Turkish locale, it does not turn the I of "IPC" into i. */
static char fold(char c)
{
    if (c >= 'A' && c <= 'Z')
        return (char)(c - 'A' + 'a');
    if (c == '-')
        return '_';
    return c;
}

bool name_equal(const char *a, const char *b)
{
    while (*a && fold(*a) == fold(*b)) {
        a++;
        b++;
    }
    return *a == *b;
}

void name_normalize(char to[NAME_SIZE], const char *name)
{
    text_copy(to, NAME_SIZE, name);
    for (; *to; to++)
        *to = fold(*to);
}

static bool is_plain(char c)
{
    c = fold(c);
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

void name_to_key(char to[NAME_SIZE], const char *text)
{
    size_t length = 0;
    for (bool after_gap = false; *text && length + 2 < NAME_SIZE; text++) {
        if (is_plain(*text) && after_gap && length > 0)
            to[length++] = '_';
        after_gap = !is_plain(*text);
        if (!after_gap)
            to[length++] = fold(*text);
    }
    to[length] = '\0';
}

bool name_is_plain(const char *name)
{
    const char *end = name;
    while (is_plain(*end))
        end++;
    return end > name && !*end;
}

void name_with_dashes(char to[NAME_SIZE], const char *name)
{
    text_copy(to, NAME_SIZE, name);
    for (; *to; to++)
        if (*to == '_')
            *to = '-';
}

bool name_remove_suffix(char *name, const char *ending)
{
    size_t length = strlen(name);
    if (length <= strlen(ending) || !name_equal(name + length - strlen(ending), ending))
        return false;
    name[length - strlen(ending)] = '\0';
    return true;
}

void name_to_upper(char *name)
{
    for (; *name; name++)
        if (*name >= 'a' && *name <= 'z')
            *name = (char)(*name - 'a' + 'A');
}

/*
 * The number of characters to insert, delete, replace or swap with a neighbour. A name that
 * contains the typed text is always close, if at least three characters were typed.
 */
static unsigned edit_distance(const char *typed_name, const char *known_name)
{
    char typed[NAME_SIZE];
    char known[NAME_SIZE];
    unsigned cost[NAME_SIZE][NAME_SIZE];
    name_normalize(typed, typed_name);
    /* The user may leave out the PMU prefix of a name such as "skl::L2_RQSTS". */
    const char *prefix_end = strstr(typed_name, "::") ? NULL : strstr(known_name, "::");
    name_normalize(known, prefix_end ? prefix_end + 2 : known_name);
    size_t rows = strlen(typed);
    size_t columns = strlen(known);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = (unsigned)(i + j);
            if (i == 0 || j == 0)
                continue;
            unsigned replace = cost[i - 1][j - 1] + (typed[i - 1] != known[j - 1]);
            unsigned insert_or_delete = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(replace, insert_or_delete);
            if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return rows >= 3 && strstr(known, typed) ? MIN(cost[rows][columns], 1U) : cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *known)
{
    for (size_t i = 0; i < nearest->length; i++)
        if (name_equal(nearest->best[i].name, known))
            return;
    unsigned edits = edit_distance(nearest->typed, known);
    size_t at = nearest->length;
    for (; at > 0 && nearest->best[at - 1].distance > edits; at--)
        if (at < NEAREST_MAX)
            nearest->best[at] = nearest->best[at - 1];
    if (at == NEAREST_MAX)
        return;
    text_copy(nearest->best[at].name, NAME_SIZE, known);
    nearest->best[at].distance = edits;
    nearest->length = MIN(nearest->length + 1, (size_t)NEAREST_MAX);
}

bool nearest_is_near(const struct nearest *nearest)
{
    enum { LETTERS_PER_TYPO = 4, TYPOS_MAX = 3 };
    size_t letters = strlen(nearest->typed + strspn(nearest->typed, "-"));
    return nearest->length > 0 &&
           nearest->best[0].distance <= MIN((letters + 2) / LETTERS_PER_TYPO, (size_t)TYPOS_MAX);
}

const char *nearest_suggestion(struct nearest *nearest)
{
    char *text = nearest->suggestion;
    if (!nearest_is_near(nearest))
        return "";
    text_format(text, sizeof nearest->suggestion, "; did you mean %s", nearest->best[0].name);
    for (size_t i = 1; i < nearest->length; i++)
        if (nearest->best[i].distance == nearest->best[0].distance)
            text_append(text, sizeof nearest->suggestion, " or %s", nearest->best[i].name);
    text_append(text, sizeof nearest->suggestion, "?");
    return text;
}
