/* The sections and keys that a configuration file may have, and the form of their values. */
#pragma once

#include "event/cpu_model.h"
#include "util/error.h"

enum { HEADING_MAX = 24 };

enum section_kind {
    SECTION_FORMULA,
    SECTION_SCREEN,
    SECTION_EVENT,
    SECTION_SETTINGS,
    SECTION_PROGRAM,
    SECTION_INTERPRETER,
    SECTION_CPU,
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
    CONFIG_FALLBACK,
    CONFIG_FALLBACK_HELP,
    CONFIG_USE,
    CONFIG_SCREEN,
    CONFIG_VIEW_COLUMNS,
    CONFIG_VIEW_SORT,
    CONFIG_REVERSE,
    CONFIG_GROUP_BY,
    CONFIG_TREE,
    CONFIG_FILTER,
    CONFIG_CMDLINE,
    CONFIG_IDLE,
    CONFIG_MIN_CPU,
    CONFIG_LIMIT,
    CONFIG_DELAY,
    CONFIG_HISTORY,
    CONFIG_COLOR,
    CONFIG_ASCII,
    CONFIG_MOUSE,
    CONFIG_REGEX,
    CONFIG_NAMES,
    CONFIG_FLAGS,
    CONFIG_VALUES,
    CONFIG_MODULES,
    CONFIG_INLINE,
    CONFIG_CLUSTERS,
    CONFIG_SUBCOMMAND,
    CONFIG_SCRIPTS,
    CONFIG_ONLY_SCRIPTS,
    CONFIG_WRAPPER,
    CONFIG_TITLE,
    CONFIG_MATCH,
    CONFIG_PMU,
    CONFIG_SMT,
    CONFIG_ARCHITECTURAL,
    CONFIG_LIKE,
    CONFIG_COUNTERS,
    CONFIG_FIXED,
    CONFIG_GENERIC,
    CONFIG_REPLACES,
    CONFIG_CACHE,
    CONFIG_KEYS,
};

/* The choices of CONFIG_UNIT, of CONFIG_WORST, and of the keys that are yes or no. */
enum { CONFIG_NUMBER, CONFIG_RATIO, CONFIG_PERCENT, CONFIG_BYTES, CONFIG_TIME };
enum { CONFIG_HIGH, CONFIG_LOW };
enum { CONFIG_YES, CONFIG_NO };

/* The built-in files count as one. */
enum { CONFIG_BUILTIN_FILE = 1 };

struct setting {
    char *text;    /* NULL if it is not set */
    double number; /* the parsed number, or the index of a choice */
    char *place;   /* "FILE:LINE" */
    int file;      /* the number of the file that set it, from CONFIG_BUILTIN_FILE on */
};

/* A key of a [cpu] section that has a name in it, such as event.l2_misses. */
struct definition {
    enum definition_kind kind;
    char name[NAME_SIZE]; /* for DEFINITION_SETTING, both the formula and its key: mpki.bad_above */
    enum config_key key;  /* whose form the value has */
    struct setting setting;
};

const char *schema_kind_name(enum section_kind kind);
const char *schema_key_name(enum config_key key);
bool schema_requires(enum section_kind kind, enum config_key key);

/* These look up a name as the user typed it, and suggest a name on failure. */
bool schema_find_kind(const char *name, enum section_kind *kind, struct error *error);
bool schema_find_key(enum section_kind kind, const char *name, enum config_key *key,
                     struct error *error);

/* Fills in all but the setting, from a key of a [cpu] section that has a dot. */
bool schema_find_definition(const char *key, struct definition *definition, struct error *error);

/* Checks the setting's text, and sets its number. */
bool schema_parse(enum config_key which, struct setting *setting, struct error *error);

/* For each kind of section, calls `take` with an empty key and a heading, then with each key. */
void schema_list_keys(void (*take)(void *context, const char *key, const char *help),
                      void *context);
