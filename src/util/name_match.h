/* Names of columns and events: case does not matter, and `-` and `_` are alike. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NAME_SIZE = 112, NEAREST_MAX = 3 };

bool name_equal(const char *a, const char *b);

/* The spelling of JSON and CSV: lower case, with `_`. */
void name_normalize(char to[NAME_SIZE], const char *name);

/* The same for any text, such as "cycles:u": each run of other characters becomes one `_`. */
void name_to_key(char to[NAME_SIZE], const char *text);

/* Whether it has only letters, digits, `-` and `_`, and at least one of those. */
bool name_is_plain(const char *name);

/* The spelling for people to read: with `-`. */
void name_with_dashes(char to[NAME_SIZE], const char *name);

/* Cuts off an ending, in any spelling, if more than that is there. Returns whether it did. */
bool name_cut_ending(char *name, const char *ending);

void name_to_upper(char *name);

/* Collects the known names that are closest to a mistyped one. Set `typed`, and zero the rest. */
struct nearest {
    const char *typed;
    size_t length;
    struct {
        char name[NAME_SIZE];
        unsigned distance;
    } best[NEAREST_MAX];
    char advice[NEAREST_MAX * NAME_SIZE + 32];
};

void nearest_offer(struct nearest *nearest, const char *known);

/* Whether a name was offered that a slip of the fingers could have turned into the typed one. */
bool nearest_is_near(const struct nearest *nearest);

/* "; did you mean a or b?", or else "" if no name is near. */
const char *nearest_advice(struct nearest *nearest);
