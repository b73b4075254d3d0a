/* What the command line asks for. */
#pragma once

#include "app/http/listen_address.h"
#include "app/cli/option_table.h"
#include "config/time_spec.h"
#include "output/output.h"
#include "store/file_writer.h"
#include "system/process_scope.h"

/* What an option asks for in place of the verb's own job. */
enum errand { ERRAND_NONE, ERRAND_HELP, ERRAND_VERSION, ERRAND_LIST_COLUMNS, ERRAND_PLAN };
enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct given {
    const struct option_spec *spec;
    char *text;
};

struct options {
    enum verb verb;
    enum errand errand;
    char **words; /* the whole command line */
    const char *program;
    const char *operands[2]; /* the files, or the pattern of `events`; else NULL */
    char **command;          /* NULL, or what follows "--" */
    const char *config;
    const char *events_db;

    struct scope scope;
    struct list event_lists; /* the text of each -e */
    const char *engine;
    bool strict;
    int64_t interval;
    uint64_t iterations;
    int64_t history;

    const char *host; /* or NULL */
    const char *remote_pmctop;
    const char *last_values[OPTIONS_MAX]; /* of each option in the table, or NULL */
    struct given *for_the_host;           /* those of such options that were given */
    size_t for_the_host_count;

    struct address listen;
    uint64_t max_groups;

    const char *record; /* the file to record to, or NULL */
    struct file_writer_options writer;
    struct time_spec from;
    struct time_spec to;
    bool diff;

    struct view_options view;
    struct buffer columns; /* the lists of all --columns, for the view to point to */
    enum color_choice color;
    bool batch;
    const struct output_format *format;
    const char *output; /* NULL for standard output */
};

/* Free the options after a failure too. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);

/* Not every value of options_choice goes with every subcommand. */
bool options_allow_choice(const struct options *options, int id, size_t choice);

/* Whether the snapshots come from a recording, here or from another machine. */
static inline bool options_read_recording(const struct options *options)
{
    return options->verb == VERB_REPLAY || options->verb == VERB_REPORT || options->host;
}

/* option_values.c: takes one option. `text` is NULL for a flag. */
bool options_take(struct options *options, int id, char *text, struct error *error);

/* Each choice of an option that has some. Returns NULL past the last. */
const char *options_choice(int id, size_t index);
