/* What the command line asks for, and how the value of each option is read. */
#pragma once

#include "analysis/gate.h"
#include "app/cli/command.h"
#include "app/http/listen_address.h"
#include "config/time_spec.h"
#include "output/output_format.h"
#include "store/file_writer.h"
#include "system/process_scope.h"

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct remote_option {
    enum option_id id;
    const char *value;
};

struct options {
    const struct command *command;
    enum option_id info; /* an option such as --help that replaces the command's job, if any */
    char **argv;
    bool given[OPTION_COUNT];           /* on the command line */
    const char *operands[OPERANDS_MAX]; /* NULL if not given */
    char **workload;                    /* the words after "--", or NULL */
    const char *config;
    const char *events_db;
    const char *cpu_model; /* the id of the CPU to answer for, or NULL for this machine's */

    struct scope scope;
    struct list event_lists; /* the value of each -e */
    const char *engine;
    bool strict;
    bool verify;
    int64_t interval;
    uint64_t iterations;
    int64_t history;

    const char *host; /* or NULL */
    const char *remote_pmctop;
    struct remote_option *remote_options; /* each REMOTE_OPTION given, with or without --host */
    size_t remote_option_count;

    struct listen_address listen;
    uint64_t max_groups;

    const char *record; /* the file to record to, or NULL */
    struct file_writer_options writer;
    struct time_spec from;
    struct time_spec to;
    bool full;
    bool diff;

    struct gates gates;
    uint64_t runs; /* 0 to go on until the answer is clear */
    int64_t max_time;
    uint64_t warmup;
    const char *prepare;

    struct view_options view;
    struct buffer columns; /* the values of all --columns, joined; the view points here */
    enum color_choice color;
    bool batch;
    const struct output_format *format;
    const char *output; /* NULL for standard output */
};

/* Sets the defaults of a command. */
void options_init(struct options *options, const struct command *command);
void options_free(struct options *options);

/* Applies one option. `value` is NULL if the option takes none. */
bool options_set(struct options *options, enum option_id id, const char *value,
                 struct error *error);

/* Checks the format, and applies the command's own rules. */
bool options_check_for_command(const struct options *options, struct error *error);

/*
 * For an option with a fixed set of values, returns each value that goes with the other options.
 * Returns NULL past the last value.
 */
const char *options_allowed_choice(const struct options *options, enum option_id id, size_t index);

/* Adds the help of an option, followed by the values that the command allows. */
void options_describe(struct buffer *out, const struct command *command, enum option_id id);

/* A warning if -F seems to be meant as in perf, where it is the frequency; or else NULL. */
const char *options_filter_warning(const struct options *options);

bool options_record_to_stdout(const struct options *options);

/* Whether the snapshots come from a recording, either a local one or the stream of --host. */
static inline bool options_read_recording(const struct options *options)
{
    return command_reads_recording(options->command) || options->host;
}
