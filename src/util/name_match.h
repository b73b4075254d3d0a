/* Compares and suggests names of columns and events. Case is ignored, and `-` equals `_`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NAME_SIZE = 112, NEAREST_MAX = 3 };

bool name_equal(const char *a, const char *b);

/* Gives the spelling that JSON and CSV use: lower case, with `_`. */
void name_normalize(char to[NAME_SIZE], const char *name);

/* Like name_normalize, for text such as "cycles:u". Each run of other characters becomes `_`. */
void name_to_key(char to[NAME_SIZE], const char *text);

/* Whether the name is not empty, and has only letters, digits, `-` and `_`. */
bool name_is_plain(const char *name);

/* Gives the spelling that is shown to people, with `-` in place of `_`. */
void name_with_dashes(char to[NAME_SIZE], const char *name);

/* Removes the suffix `ending`, unless it is the whole name. Returns whether the name changed. */
bool name_remove_suffix(char *name, const char *ending);

void name_to_upper(char *name);

/* The result of looking up a name. */
enum lookup {
    LOOKUP_UNKNOWN,
    LOOKUP_FOUND,
    LOOKUP_WRONG, /* the name is known but used wrongly, and the error says how */
};

/* Collects the known names that are closest to a mistyped one. Set `typed`, and zero the rest. */
struct nearest {
    const char *typed;
    size_t length;
    struct {
        char name[NAME_SIZE];
        unsigned distance;
    } best[NEAREST_MAX];
    char suggestion[NEAREST_MAX * NAME_SIZE + 32];
};

void nearest_offer(struct nearest *nearest, const char *known);

/* Whether the typed name could be a typo for one of the offered names. */
bool nearest_is_near(const struct nearest *nearest);

/* Returns "; did you mean a or b?", or "" if no name is near. */
const char *nearest_suggestion(struct nearest *nearest);
