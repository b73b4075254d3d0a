/* Loads the formulas, screens and events that data/builtin.ini and the user's files define. */
#pragma once

#include "config/schema.h"
#include "util/array.h"
#include "util/name_match.h"

enum { CONFIG_BYTES_MAX = 1 << 20, CONFIG_SECTIONS_MAX = 256, SCREENS_MAX = 32 };

struct section {
    enum section_kind kind;
    char name[NAME_SIZE]; /* normalized */
    char *place;          /* "FILE:LINE" */
    bool custom;          /* a file other than the built-in one has this section */
    struct setting settings[CONFIG_KEYS];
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

/* These return NULL if no section of that kind has the index or the name. */
const struct section *config_at(const struct config *config, enum section_kind kind, size_t index);
const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name);

static inline const char *section_text(const struct section *section, enum config_key key)
{
    return section ? section->settings[key].text : NULL;
}
