/* Turns the [program] and [interpreter] sections into the rules that name programs. */
#pragma once

#include "config/config.h"
#include "data/program_rules.h"

/* Returns NULL if a regular expression is not valid. */
struct program_rules *program_config_compile(const struct config *config, struct error *error);
