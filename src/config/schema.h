/* The sections and keys that a configuration file may have, and the form of their values. */
#pragma once

#include "util/error.h"

enum { HEADING_MAX = 24 };

enum section_kind {
    SECTION_FORMULA,
    SECTION_SCREEN,
    SECTION_EVENT,
    SECTION_SETTINGS,
    SECTION_KINDS
};

enum config_key {
    CONFIG_VALUE,
    CONFIG_HEADING,
    CONFIG_UNIT,
    CONFIG_HELP,
    CONFIG_BAD,
    CONFIG_BAD_ABOVE,
    CONFIG_BAD_BELOW,
    CONFIG_IMPLAUSIBLE_ABOVE,
    CONFIG_WORST,
    CONFIG_PRIORITY,
    CONFIG_COLUMNS,
    CONFIG_EXTRA,
    CONFIG_SORT,
    CONFIG_USE,
    CONFIG_SCREEN,
    CONFIG_KEYS,
};

/* The choices of CONFIG_UNIT and of CONFIG_WORST. */
enum { CONFIG_NUMBER, CONFIG_RATIO, CONFIG_PERCENT, CONFIG_BYTES, CONFIG_TIME };
enum { CONFIG_HIGH, CONFIG_LOW };

struct setting {
    char *text;    /* NULL if it is not set */
    double number; /* the parsed number, or the index of a choice */
    char *place;   /* "FILE:LINE" */
    int file;      /* the number of the file that set it; the built-in file is 1 */
};

const char *schema_kind_name(enum section_kind kind);
const char *schema_key_name(enum config_key key);
bool schema_requires(enum section_kind kind, enum config_key key);

/* These look up a name as the user typed it, and suggest a name on failure. */
bool schema_find_kind(const char *name, enum section_kind *kind, struct error *error);
bool schema_find_key(enum section_kind kind, const char *name, enum config_key *key,
                     struct error *error);

/* Checks the setting's text, and sets its number. */
bool schema_parse(enum config_key which, struct setting *setting, struct error *error);

/* For each kind of section, calls `take` with an empty key and a heading, then with each key. */
void schema_list_keys(void (*take)(void *context, const char *key, const char *help),
                      void *context);
