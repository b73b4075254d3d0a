/* Parses INI text with inih, and adds line numbers and lines of any length. */
#pragma once

#include "util/error.h"

struct ini_entry {
    const char *section;
    const char *key; /* NULL for the start of a section */
    const char *value;
    bool continues; /* an indented line that continues the previous entry's value */
    int line;
};

typedef bool ini_callback(const struct ini_entry *entry, void *context, struct error *error);

/* The lines of `text` must end in line feeds. An error message begins with "FILE:LINE". */
bool ini_read(const char *text, const char *file, ini_callback *callback, void *context,
              struct error *error);
