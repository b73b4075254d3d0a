/*
 * What the table of CPUs says of one CPU: the events that each kind of its cores has, and how many
 * it can count at once. config/cpu_table.h fills this in, and the texts belong to the
 * configuration.
 */
#pragma once

#include "event/core_pmus.h"
#include "event/cpu_id.h"
#include "event/event.h"

enum { CPU_DEFINITIONS_MAX = 192 };

#define REASON_NOT_LISTED "pmctop's table does not say if this CPU has it"
#define REASON_NOT_IN_TABLE "this CPU is not in pmctop's table"
#define NOTE_ARCHITECTURAL "it is not in pmctop's table, so it gets only the architectural events"

enum definition_kind {
    DEFINITION_COUNTER, /* counter.NAME = rCODE [on COUNTERS] [rare] */
    DEFINITION_EVENT,   /* event.NAME = FORMULA */
    DEFINITION_MISSING, /* event.NAME.missing = REASON */
    DEFINITION_HELP,    /* event.NAME.help = TEXT */
    DEFINITION_SETTING, /* formula.NAME.KEY = VALUE */
};

struct cpu_definition {
    enum definition_kind kind;
    bool overridden; /* the user's [event] section of this name says otherwise */
    const char *name;
    const char *text;
    const char *place; /* "FILE:LINE" */
};

struct core_model {
    const char *section; /* its name in the table, or NULL if the table has none for this core */
    const char *title;
    char pmu[PMU_NAME_SIZE];
    uint32_t only_pmu;  /* as in struct encoding */
    bool architectural; /* the table lacks the model, and these are its vendor's common events */
    struct constraint counters;
    const char *generic;  /* a list of the kernel's generic events that the core is known to have */
    const char *replaces; /* a list of generic events that the kernel gives another meaning */
    const char *cache;    /* the level that cache_misses counts, or "" */
    size_t length;
    struct cpu_definition definitions[CPU_DEFINITIONS_MAX]; /* the first of a name holds */
};

/* All zeros is a CPU of which nothing is known. */
struct cpu_model {
    char id[CPU_ID_SIZE];
    bool assumed;        /* it is not this machine's CPU, so the kernel cannot be asked about it */
    const char *devices; /* as in struct core_pmus */
    size_t length;
    struct core_model cores[CORE_KINDS_MAX];
};

/*
 * Gives an event its counters on every kind of core, or the reason why it has none. Returns
 * LOOKUP_UNKNOWN if the table leaves the name to other sources.
 */
enum lookup cpu_model_resolve(const struct cpu_model *cpu, const char *name, struct event *event,
                              struct error *error);

/* Whether the table has a formula for the event, or says that the CPU lacks it. */
bool cpu_model_defines(const struct cpu_model *cpu, const char *name);

/* Whether the kernel's generic event of this name means something else than the table's. */
bool cpu_model_replaces(const struct cpu_model *cpu, const char *name);

/* What the event means on the CPU's first kind of core, or NULL if the table does not say. */
const char *cpu_model_help(const struct cpu_model *cpu, const char *name);

/* Whether every kind of core is known to have this generic event. */
bool cpu_model_has_generic(const struct cpu_model *cpu, const struct encoding *encoding);

/* Whether the table has a section for the model of every kind of core, not only for the vendor. */
bool cpu_model_is_known(const struct cpu_model *cpu);

/* "Zen 4". A hybrid CPU has the titles of all its kinds of core. */
void cpu_model_title(const struct cpu_model *cpu, char *text, size_t size);

/* Whether each kind of core can count all of these at once, beside the NMI watchdog if it is on. */
bool cpu_model_fits(const struct cpu_model *cpu, const struct encoding *const *encodings,
                    size_t length, bool watchdog);

/* Lists each event that the table defines, once. */
void cpu_model_list(const struct cpu_model *cpu, const struct lister *lister);

/* Finds the first mistake in the definitions of the CPU's first kind of core. */
bool cpu_model_check(const struct cpu_model *cpu, struct error *error);
