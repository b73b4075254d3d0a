/* The subcommands and the options. The parser, --help, completion and the manual read these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum verb {
    VERB_WATCH,
    VERB_RECORD,
    VERB_REPLAY,
    VERB_REPORT,
    VERB_SERVE,
    VERB_DOCTOR,
    VERB_EVENTS,
    VERBS
};

struct subcommand {
    const char *name; /* empty for pmctop by itself */
    const char *operands;
    const char *help;
    size_t least; /* of the words that are no options */
    size_t most;
};

const struct subcommand *subcommand_at(enum verb verb);

/* VERB_WATCH if there is no such one. */
enum verb subcommand_named(const char *name);

/* Whether "--" begins a command; else it only ends the options. */
static inline bool subcommand_launches(enum verb verb)
{
    return verb == VERB_WATCH || verb == VERB_RECORD;
}

enum option_id {
    /* Options with a letter have that letter as their id. */
    OPTION_NAME = 256,
    OPTION_MIN_CPU,
    OPTION_COLUMNS,
    OPTION_LIMIT,
    OPTION_FORMAT,
    OPTION_SUMMARY,
    OPTION_ENGINE,
    OPTION_STRICT,
    OPTION_HISTORY,
    OPTION_ASCII,
    OPTION_COLOR,
    OPTION_NO_MOUSE,
    OPTION_LIST_COLUMNS,
    OPTION_CONFIG,
    OPTION_EVENTS_DB,
    OPTION_PLAN,
    OPTION_HOST,
    OPTION_REMOTE_PMCTOP,
    OPTION_IF_EXISTS,
    OPTION_MAX_SIZE,
    OPTION_KEEP,
    OPTION_FROM,
    OPTION_TO,
    OPTION_DIFF,
    OPTION_LISTEN,
    OPTION_MAX_GROUPS,
    OPTION_RECORD,
};

enum { OPTIONS_MAX = 64 };

/* Besides a bit for each verb: with --host, the option is for the pmctop there. */
enum { FOR_THE_HOST = 1 << VERBS };

struct option_spec {
    int id; /* 0 for a heading */
    const char *name;
    const char *argument;
    unsigned uses;
    const char *help;
};

/* Each option and heading in turn. Returns NULL past the last. */
const struct option_spec *option_at(size_t index);

static inline bool option_has_letter(const struct option_spec *spec)
{
    return spec->id > 0 && spec->id < OPTION_NAME;
}

static inline bool option_is_scope(const struct option_spec *spec)
{
    return spec->id == 'p' || spec->id == OPTION_NAME || spec->id == 'u' || spec->id == 'G' ||
           spec->id == 'C';
}

static inline bool option_is_for(const struct option_spec *spec, enum verb verb)
{
    return spec->uses & 1U << verb;
}
