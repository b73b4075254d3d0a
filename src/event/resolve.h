/* From any spelling of an event to its encoding. */
#pragma once

#include "event/cpu_vendor.h"
#include "event/intel_perfmon.h"
#include "event/pmu_terms.h"

/* Where names come from, besides the kernel's generic events and the libraries. */
struct resolver {
    struct cores cores;
    struct perfmon file;
    enum vendor vendor;

    /* Names that stand for the first of several events that this CPU has: "a | b". May be NULL. */
    const char *(*choices)(const void *definitions, const char *name, const char **help);
    void (*list_choices)(const void *definitions, const struct lister *lister);
    const void *definitions;

    /* Whether an event can be counted. Without it, all that have no obstacle can. */
    bool (*opens)(const void *machine, const struct event *event);
    const void *machine;

    /* If set, only its events can be counted, under their names there. */
    const struct run *recorded;
    bool trusts; /* any name is an event, for another machine to look up */
};

/*
 * Fills in an event. Its name is the key of `spec`, unless that names it otherwise. An event that
 * exists but cannot be counted here is no error.
 */
bool resolve_event(const struct resolver *resolver, const char *spec, struct event *event,
                   struct error *error);

/* The same, but an unknown name is left for the caller to report. */
enum lookup resolve_lookup(const struct resolver *resolver, const char *spec, struct event *event,
                           struct error *error);

/* Every name. PAPI's presets come only if `presets`, since PAPI takes a while to start. */
bool resolve_list(const struct resolver *resolver, bool presets, const struct lister *lister,
                  struct error *error);
void resolve_offer_names(const struct resolver *resolver, struct nearest *nearest);
