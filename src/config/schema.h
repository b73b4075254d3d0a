/* Which sections and keys there are, and what form their values have. */
#pragma once

#include "config/config.h"

const char *schema_kind_name(enum section_kind kind);
const char *schema_key_name(enum config_key key);
bool schema_requires(enum section_kind kind, enum config_key key);

/* These take a name as it was typed. */
bool schema_find_kind(const char *name, enum section_kind *kind, struct error *error);
bool schema_find_key(enum section_kind kind, const char *name, enum config_key *key,
                     struct error *error);

/* Checks the setting's text, and sets its number. */
bool schema_parse(enum config_key which, struct setting *setting, struct error *error);
