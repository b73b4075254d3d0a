/* Splits the command line into a command, options and operands, and checks that they agree. */
#pragma once

#include "app/cli/options.h"

/* Call options_free afterwards, also after a failure. */
bool parser_run(struct options *options, int argc, char **argv, struct error *error);

/* Looks for "--" without parsing, to choose the exit status of a failure that may come first. */
bool parser_expects_workload(int argc, char **argv);
