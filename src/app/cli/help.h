/* The texts of --help, --version and --list-columns. */
#pragma once

#include "app/setup.h"

void info_help(struct buffer *out, enum verb verb);
void info_version(struct buffer *out);
bool info_columns(struct buffer *out, struct setup *setup, const struct options *options,
                  struct error *error);
