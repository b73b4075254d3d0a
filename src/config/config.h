/* The formulas, screens and events that data/builtin.ini and the user's files define. */
#pragma once

#include "util/array.h"
#include "util/error.h"
#include "util/name_match.h"

enum { CONFIG_BYTES_MAX = 1 << 20, CONFIG_SECTIONS_MAX = 256, SCREENS_MAX = 32, HEADING_MAX = 24 };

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
    double number; /* of a number, or the index of a choice */
    char *place;   /* "FILE:LINE" */
    int file;      /* which one set it, from 1 for the built-in one */
};

struct section {
    enum section_kind kind;
    char name[NAME_SIZE]; /* normalized */
    char *place;
    bool custom; /* a user's file has it */
    struct setting settings[CONFIG_KEYS];
};

/* All zeros is an empty one. */
struct config {
    struct list sections;
    int files;
};

/*
 * Reads the built-in definitions, and over them `path`; or with NULL, the system's files and the
 * user's. It checks the form of each value, but no names in those. Free it after a failure too.
 */
bool config_load(struct config *config, const char *path, struct error *error);

/* Reads one more text over what it has. */
bool config_add(struct config *config, const char *text, const char *file, struct error *error);
void config_free(struct config *config);

/* Each section of a kind in turn. NULL past the last, or if none has the name. */
const struct section *config_at(const struct config *config, enum section_kind kind, size_t index);
const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name);

/* Gives each kind of section as a heading, which has no key, and then its keys with their help. */
void config_list_keys(void (*take)(void *context, const char *key, const char *help),
                      void *context);

static inline const char *section_text(const struct section *section, enum config_key key)
{
    return section ? section->settings[key].text : NULL;
}
