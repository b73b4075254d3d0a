/* The formulas, screens and events that data/builtin.ini and the user's files define. */
#pragma once

#include "config/schema.h"
#include "util/array.h"
#include "util/name_match.h"

enum { CONFIG_BYTES_MAX = 1 << 20, CONFIG_SECTIONS_MAX = 256, SCREENS_MAX = 32 };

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

void config_free(struct config *config);

/* Each section of a kind in turn. NULL past the last, or if none has the name. */
const struct section *config_at(const struct config *config, enum section_kind kind, size_t index);
const struct section *config_find(const struct config *config, enum section_kind kind,
                                  const char *name);

static inline const char *section_text(const struct section *section, enum config_key key)
{
    return section ? section->settings[key].text : NULL;
}
