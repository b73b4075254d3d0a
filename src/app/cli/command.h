/* The description of a command such as `pmctop record`. Each file in app/cmd defines one. */
#pragma once

#include "app/cli/option_table.h"
#include "data/grouping.h"
#include "util/error.h"
#include "util/string_buffer.h"

struct options;
struct session;
struct setup;

enum { OPERANDS_MAX = 8 };

/* An operand is a word that is not an option. Only an event is optional. */
enum operand_kind {
    OPERAND_NONE,
    OPERAND_INPUT_RECORDING,
    OPERAND_OUTPUT_RECORDING,
    OPERAND_EVENT,
    OPERAND_COMMAND,
};

struct command {
    const char *name;        /* empty for pmctop without a subcommand */
    const char *usage;       /* what follows the name and the options */
    const char *summary;     /* one line, for the list of commands */
    const char *description; /* a paragraph, for the command's own --help */
    const char *examples;    /* lines of at most 80 columns */

    enum option_id options[OPTION_COUNT]; /* accepted besides the global options */
    enum operand_kind operand;
    size_t max_operands;
    bool takes_workload;    /* "--" begins a program to run; otherwise "--" only ends the options */
    enum grouping grouping; /* the default of --group-by */
    const char *columns;    /* optional: replaces the default columns of JSON and CSV */
    bool prints_report;     /* it writes through output/report/page.h, so any report format suits */
    size_t spare_fds;       /* descriptors that the counters must leave free for the command */

    /* Optional. Rejects options that do not suit this command. --help omits values that fail. */
    bool (*check)(const struct options *options, struct error *error);

    /* A command either prints one text, which may be followed by an error... */
    bool (*print)(struct buffer *out, struct setup *setup, struct options *options,
                  struct error *error);

    /* ...or follows a stream of snapshots. `run_dashboard` is optional, and needs a terminal. */
    bool (*run)(struct session *session, struct error *error);
    bool (*run_dashboard)(struct session *session, struct error *error);
};

static inline bool command_reads_recording(const struct command *command)
{
    return command->operand == OPERAND_INPUT_RECORDING;
}

static inline bool command_needs_file(const struct command *command)
{
    return command_reads_recording(command) || command->operand == OPERAND_OUTPUT_RECORDING;
}

static inline bool command_accepts(const struct command *command, enum option_id id)
{
    for (size_t i = 0; i < COUNT_OF(command->options); i++)
        if (command->options[i] == id)
            return true;
    return option_table[id].flags & GLOBAL_OPTION;
}
