/* Resolves any spelling of an event, by asking each source of event names in turn. */
#pragma once

#include "event/cpu_model.h"
#include "event/intel_perfmon.h"
#include "event/pmu_terms.h"

/*
 * The sources of names that vary from run to run. The generic events and libraries need no state.
 */
struct resolver {
    struct core_pmus cores;
    struct perfmon file;
    enum cpu_vendor vendor;
    struct cpu_model cpu;

    /* Looks up an [event] of the configuration, and returns its "a | b", or "". May be NULL. */
    const char *(*choices)(const void *definitions, const char *name, const char **help);
    void (*list_choices)(const void *definitions, const struct lister *lister);
    const void *definitions;

    /* Tries an event, and may set its why_refused. If NULL, any event that is not unsupported can
     * be counted. */
    bool (*can_count)(const void *machine, struct event *event);
    const void *machine;

    /* In a replay, only the recorded events can be counted, under their recorded names. */
    const struct run *recorded;
    bool accepts_any_name; /* accept any name as an event, for another machine to resolve */
};

/*
 * Fills in an event, which is named after `spec` unless `spec` has a name= term. An event that
 * exists but cannot be counted here is not an error. As in perf, a generic name means the kernel's
 * event. The table of CPUs stands in only if that cannot be counted, or means something else.
 */
bool resolve_event(const struct resolver *resolver, const char *spec, struct event *event,
                   struct error *error);

/* Like resolve_event, for a column: the table comes first, and the caller reports an unknown name.
 */
enum lookup resolve_lookup(const struct resolver *resolver, const char *spec, struct event *event,
                           struct error *error);

/* Lists every name. PAPI's presets are optional because PAPI is slow to start. */
bool resolve_list(const struct resolver *resolver, bool presets, const struct lister *lister,
                  struct error *error);
void resolve_offer_names(const struct resolver *resolver, struct nearest *nearest);
