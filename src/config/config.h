/* Loads the formulas, screens, events, CPUs and rules of the built-in and the user's files. */
#pragma once

#include "config/schema.h"
#include "util/array.h"
#include "util/name_match.h"

enum { CONFIG_BYTES_MAX = 1 << 20, CONFIG_SECTIONS_MAX = 512, SCREENS_MAX = 40 };

struct section {
    enum section_kind kind;
    char name[NAME_SIZE]; /* normalized, except that of a [program] */
    char *place;          /* "FILE:LINE" */
    bool builtin;         /* a built-in file has this section */
    bool custom;          /* another file has it */
    struct setting settings[CONFIG_KEYS];
    struct list definitions; /* of a [cpu]: each is a struct definition */
};

/* A zeroed structure is an empty configuration. */
struct config {
    struct list sections;
    int files; /* how many have been read */
};

/*
 * Reads the built-in definitions, and then `path`, or if that is NULL the system's and the user's
 * files. It checks the form of each value, but not the names in it. Free it after a failure too.
 */
bool config_load(struct config *config, const char *path, struct error *error);

void config_free(struct config *config);

/* Applies a DEFINITION_SETTING, unless the user's files set that key or lack its formula. */
void config_set_default(struct config *config, const struct cpu_definition *definition);

/* These return NULL if no section of that kind has the index or the name. */
const struct section *config_at(const struct config *config, enum section_kind kind, size_t index);
const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name);

static inline const char *section_text(const struct section *section, enum config_key key)
{
    return section ? section->settings[key].text : NULL;
}
