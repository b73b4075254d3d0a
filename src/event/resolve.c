#include "event/resolve.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "event/generic_events.h"
#include "event/libpfm.h"
#include "event/papi_presets.h"
#include "event/quirks.h"
#include "util/text.h"

/* Cuts off ":u", ":k", ":uk" or ":u:k", or the same after a closing slash. Returns those levels. */
static unsigned cut_levels(char *spec)
{
    unsigned levels = 0;
    for (;;) {
        char *slash = strrchr(spec, '/');
        char *colon = strrchr(slash ? slash : spec, ':');
        char *mark = colon ? colon : slash;
        if (!mark || (slash && slash == strchr(spec, '/')) || !mark[1] ||
            mark[1 + strspn(mark + 1, "ukUK")])
            return levels;
        levels |=
            (strpbrk(mark, "uU") ? LEVEL_USER : 0U) | (strpbrk(mark, "kK") ? LEVEL_KERNEL : 0U);
        mark[mark == slash] = '\0';
    }
}

static void apply_levels(struct event *event, unsigned levels)
{
    levels = levels == (LEVEL_USER | LEVEL_KERNEL) ? 0 : levels;
    for (size_t i = 0; levels && i < event->term_count; i++)
        event->terms[i].encoding.levels = levels;
    if (!levels && (event->term_count == 0 || !event->terms[0].encoding.levels))
        return;
    /* The kernel's clocks open with such a flag, and ignore it. */
    const struct encoding *first = &event->terms[0].encoding;
    if (event_is_time(event) ||
        (first->type == PERF_TYPE_SOFTWARE && first->config <= PERF_COUNT_SW_TASK_CLOCK))
        event_obstruct(event, "the kernel does not split a time by level");
    else
        event->usage = USAGE_NONE;
}

static bool take_raw(const char *name, struct event *event)
{
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    /* Without a digit it is a word, such as the start of ref-cycles in a formula. */
    if (!strpbrk(name, "0123456789") || digits > 16 || name[1 + digits] || digits == 0)
        return false;
    *event_single(event) =
        (struct encoding){PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), .hardware = true};
    return true;
}

static bool take_from_file(const struct resolver *resolver, const char *name, struct event *event)
{
    if (!perfmon_resolve(&resolver->file, name, event))
        return false;
    if (resolver->vendor != VENDOR_INTEL && resolver->cores.length > 0)
        event_obstruct(event, "its event file is for an Intel CPU");
    return true;
}

/* "PMU/TERMS/". For a core, TERMS can also be a generic event, or one of the event file. */
static enum lookup take_slashed(const struct resolver *resolver, char *spec, struct event *event,
                                struct error *error)
{
    const struct cores *cores = &resolver->cores;
    char *terms = spec;
    strsep(&terms, "/");
    char *end = strchr(terms, '/');
    if (!end || end[1] || end == terms || !name_is_plain(spec)) {
        error_usage(error, "the form is PMU/TERM=VALUE,.../, with u or k after it");
        return LOOKUP_WRONG;
    }
    *end = '\0';
    int kind = cores_named(cores, spec);
    if (pmu_encode(cores, spec, terms, event, error))
        return LOOKUP_FOUND;
    if (kind < 0 || !(take_from_file(resolver, terms, event) ||
                      (generic_resolve(terms, event) && event->terms[0].encoding.hardware)))
        return LOOKUP_WRONG;
    event->terms[0].encoding.only_pmu = cores_are_hybrid(cores) ? cores->kinds[kind].type : 0;
    return LOOKUP_FOUND;
}

/* A table of events is for one kind of core, and a row must not pass that off as the whole. */
static enum lookup need_kind(const struct cores *cores, const char *name, struct error *error)
{
    if (!cores_are_hybrid(cores))
        return LOOKUP_FOUND;
    error_usage(
        error,
        "this CPU has several kinds of core; name the one that the file is for, as in %s/%s/",
        cores->kinds[0].name, name);
    return LOOKUP_WRONG;
}

static enum lookup take_from_library(const struct resolver *resolver, const char *name,
                                     struct event *event, struct error *error)
{
    enum lookup lookup = pfm_resolve(name, event, error);
    struct encoding *encoding = &event->terms[0].encoding;
    if (lookup != LOOKUP_FOUND || !encoding->hardware || !cores_are_hybrid(&resolver->cores) ||
        encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE)
        return lookup;
    encoding->only_pmu = encoding->type;
    if (!strstr(name, "::"))
        event_obstruct(event, "it is of one kind of core; name that, as `pmctop events` does");
    return lookup;
}

/* Any spelling but a name of the configuration's. */
static enum lookup take(const struct resolver *resolver, const char *spec, struct event *event,
                        struct error *error)
{
    char name[SPEC_SIZE];
    text_copy(name, sizeof name, spec);
    unsigned levels = cut_levels(name);
    enum lookup lookup = LOOKUP_FOUND;
    char native[SPEC_SIZE];
    text_copy(native, sizeof native, name);
    if (strchr(name, '/')) {
        lookup = take_slashed(resolver, name, event, error);
        text_copy(event->terms[0].encoding.native, SPEC_SIZE, native);
        event->terms[0].encoding.for_papi = false;
    } else if (preset_is_name(name)) {
        lookup = preset_resolve(name, cores_are_hybrid(&resolver->cores), event, error);
    } else if (take_from_file(resolver, name, event)) {
        lookup = need_kind(&resolver->cores, name, error);
    } else if (!generic_resolve(name, event) && !take_raw(name, event)) {
        lookup = take_from_library(resolver, name, event, error);
        if (lookup == LOOKUP_UNKNOWN)
            lookup = pmu_resolve_alias(&resolver->cores, name, event, error);
    }
    if (event->term_count > 0 && !event->terms[0].encoding.native[0])
        text_copy(event->terms[0].encoding.native, SPEC_SIZE, native);
    const struct encoding *first = &event->terms[0].encoding;
    if (lookup == LOOKUP_FOUND && levels && first->levels) {
        error_usage(error, "its levels are given twice; put them together, as in :uk");
        return LOOKUP_WRONG;
    }
    for (size_t i = 0; i < event->term_count; i++) {
        const char *quirk =
            quirks_find(&resolver->cores, resolver->vendor, &event->terms[i].encoding);
        if (quirk)
            event_obstruct(event, quirk);
    }
    apply_levels(event, levels);
    return lookup;
}

static void try_opening(const struct resolver *resolver, struct event *event)
{
    event->opens =
        !event->obstacle[0] && (!resolver->opens || resolver->opens(resolver->machine, event));
}

static void begin(struct event *event, const char *spec)
{
    *event = (struct event){0};
    name_to_key(event->name, spec);
    text_copy(event->spec, sizeof event->spec, spec);
}

/* The first that opens; or else the first that exists, to tell why not. */
static void choose(const struct resolver *resolver, const char *choices, struct event *event)
{
    char spec[SPEC_SIZE];
    struct event tried;
    struct error ignored;
    bool any = false;
    while (text_next_item(&choices, "|", spec, sizeof spec)) {
        begin(&tried, spec);
        if (take(resolver, spec, &tried, &ignored) != LOOKUP_FOUND)
            continue;
        try_opening(resolver, &tried);
        if (tried.opens || !any)
            *event = tried;
        if (tried.opens)
            return;
        any = true;
    }
    if (!any)
        event_obstruct(event, resolver->cores.length ? "this CPU does not have it"
                                                     : "this machine has no PMU");
}

static enum lookup look_up(const struct resolver *resolver, const char *spec, struct event *event,
                           struct error *error)
{
    char name[SPEC_SIZE];
    const char *help = NULL;
    text_copy(name, sizeof name, spec);
    unsigned levels = cut_levels(name);
    const char *choices =
        resolver->choices ? resolver->choices(resolver->definitions, name, &help) : NULL;
    begin(event, spec);
    if (strlen(spec) >= SPEC_SIZE) {
        error_usage(error, "'%.20s...' is too long: an event has at most %d characters", spec,
                    SPEC_SIZE - 1);
        return LOOKUP_WRONG;
    }
    if (!choices) {
        enum lookup lookup = take(resolver, spec, event, error);
        if (lookup == LOOKUP_WRONG)
            error_context(error, "the event '%s'", spec);
        if (lookup == LOOKUP_FOUND)
            try_opening(resolver, event);
        return lookup;
    }
    choose(resolver, choices, event);
    name_to_key(event->name, spec);
    /* A generic name that stands for something else is a binding, and the header must say so. */
    struct event generic;
    event->bound = generic_resolve(name, &generic) && !name_equal(name, event->spec);
    apply_levels(event, levels);
    if (levels)
        try_opening(resolver, event);
    if (help)
        text_copy(event->help, sizeof event->help, help);
    return LOOKUP_FOUND;
}

/* This machine may know what the event means, though it is not the one that counted it. */
static void take_recorded(const struct resolver *resolver, const struct run_event *recorded,
                          struct event *event)
{
    const char *help = NULL;
    if (resolver->choices)
        resolver->choices(resolver->definitions, event->name, &help);
    if (!generic_resolve(event->name, event) || recorded->bound_to[0])
        text_copy(event->help, sizeof event->help, help ? help : recorded->native);
    event->usage = recorded->in_nanoseconds ? USAGE_CPU_TIME : USAGE_NONE;
    event->opens = !recorded->quality;
}

enum lookup resolve_lookup(const struct resolver *resolver, const char *spec, struct event *event,
                           struct error *error)
{
    if (!resolver->recorded && !resolver->trusts)
        return look_up(resolver, spec, event, error);
    struct event known;
    begin(event, spec);
    event->opens = resolver->trusts;
    int index = resolver->trusts ? -1 : run_find_event(resolver->recorded, event->name);
    if (index >= 0)
        take_recorded(resolver, &resolver->recorded->events[index], event);
    if (index >= 0 || resolver->trusts)
        return LOOKUP_FOUND;
    enum lookup lookup = look_up(resolver, spec, &known, error);
    text_copy(event->help, sizeof event->help, known.help);
    event->usage = known.usage;
    /* It may be there under another name. */
    const struct encoding *encoding = &known.terms[0].encoding;
    for (size_t i = 0; lookup == LOOKUP_FOUND && i < resolver->recorded->event_count; i++) {
        const struct run_event *recorded = &resolver->recorded->events[i];
        if (name_equal(recorded->bound_to, spec) ||
            (known.term_count == 1 && !encoding->levels &&
             strcmp(recorded->native, encoding->native) == 0)) {
            text_copy(event->spec, sizeof event->spec, recorded->name);
            event->opens = !recorded->quality;
        }
    }
    return lookup;
}

bool resolve_event(const struct resolver *resolver, const char *spec, struct event *event,
                   struct error *error)
{
    enum lookup lookup = resolve_lookup(resolver, spec, event, error);
    if (lookup != LOOKUP_UNKNOWN)
        return lookup == LOOKUP_FOUND;
    struct nearest nearest = {.typed = spec};
    resolve_offer_names(resolver, &nearest);
    return error_usage(error, "unknown event '%s'%s (`pmctop events` lists all)", spec,
                       nearest_advice(&nearest));
}

bool resolve_list(const struct resolver *resolver, bool presets, const struct lister *lister,
                  struct error *error)
{
    generic_list(lister);
    if (resolver->list_choices)
        resolver->list_choices(resolver->definitions, lister);
    perfmon_list(&resolver->file, lister);
    if (presets)
        preset_list(lister);
    bool whole = pmu_list(&resolver->cores, lister, error);
    pfm_list(lister);
    return whole;
}

void resolve_offer_names(const struct resolver *resolver, struct nearest *nearest)
{
    for (size_t i = 0; resolver->recorded && i < resolver->recorded->event_count; i++)
        nearest_offer(nearest, resolver->recorded->events[i].name);
    resolve_list(resolver, preset_is_name(nearest->typed), &(struct lister){lister_offer, nearest},
                 &(struct error){0});
}
