#include "event/resolve.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "event/generic_events.h"
#include "event/libpfm.h"
#include "event/modifiers.h"
#include "event/papi_presets.h"
#include "event/quirks.h"
#include "event/tracepoints.h"

static bool resolve_raw(const char *name, struct event *event)
{
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    /* Without a digit the name is a word, such as the "ref" of ref-cycles in a formula. */
    if (!strpbrk(name, "0123456789") || digits > 16 || name[1 + digits] || digits == 0)
        return false;
    *event_use_one_counter(event) =
        (struct encoding){PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), .hardware = true};
    return true;
}

static bool resolve_in_file(const struct resolver *resolver, const char *name, struct event *event)
{
    if (!perfmon_resolve(&resolver->file, name, event))
        return false;
    if (resolver->vendor != VENDOR_INTEL && resolver->cores.length > 0)
        event_mark_unsupported(event, "its event file is for an Intel CPU");
    return true;
}

/* Resolves "PMU/TERMS/". For a core PMU, TERMS may also name a generic event or a file's event. */
static enum lookup resolve_pmu_terms(const struct resolver *resolver, char *spec,
                                     struct event *event, struct error *error)
{
    const struct core_pmus *cores = &resolver->cores;
    char *terms = spec;
    strsep(&terms, "/");
    char *end = strchr(terms, '/');
    if (!end || end[1] || end == terms || !name_is_plain(spec))
        return lookup_invalid(error,
                              "the form is PMU/TERM=VALUE,.../, with any modifiers after it");
    *end = '\0';
    int kind = core_pmus_index(cores, spec);
    if (pmu_terms_encode(cores, spec, terms, event, error))
        return LOOKUP_FOUND;
    if (kind < 0 || !(resolve_in_file(resolver, terms, event) ||
                      (generic_resolve(terms, event) && event->terms[0].encoding.hardware)))
        return LOOKUP_WRONG;
    event->terms[0].encoding.only_pmu = core_pmus_are_hybrid(cores) ? cores->kinds[kind].type : 0;
    return LOOKUP_FOUND;
}

static enum lookup resolve_in_libpfm(const struct resolver *resolver, const char *name,
                                     struct event *event, struct error *error)
{
    enum lookup lookup = libpfm_resolve(name, event, error);
    struct encoding *encoding = &event->terms[0].encoding;
    if (lookup != LOOKUP_FOUND || !encoding->hardware || !core_pmus_are_hybrid(&resolver->cores) ||
        encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE)
        return lookup;
    encoding->only_pmu = encoding->type;
    if (!strstr(name, "::"))
        event_mark_unsupported(
            event, "it belongs to one kind of core; name the kind, as `pmctop events` does");
    return lookup;
}

/* libpfm4, PAPI and sysfs describe this machine, and so say nothing of an assumed CPU. */
static enum lookup resolve_assumed(const struct resolver *resolver, const char *name,
                                   struct event *event)
{
    const struct encoding *encoding = &event->terms[0].encoding;
    if (generic_resolve(name, event)) {
        if (encoding->hardware && !cpu_model_has_generic(&resolver->cpu, encoding))
            event_mark_unsupported(event, cpu_model_is_known(&resolver->cpu) ? REASON_NOT_LISTED
                                                                             : REASON_NOT_IN_TABLE);
        return LOOKUP_FOUND;
    }
    if (resolve_raw(name, event) || resolve_in_file(resolver, name, event))
        return LOOKUP_FOUND;
    if (!strpbrk(name, "/:.") && !papi_preset_is_name(name))
        return LOOKUP_UNKNOWN;
    event_mark_unsupported(
        event,
        "--cpu-model knows only raw codes and the events that `pmctop events` lists for that CPU");
    return LOOKUP_FOUND;
}

/* Resolves a name that the table of CPUs does not define. `name` has no modifiers. */
static enum lookup resolve_in_sources(const struct resolver *resolver, char *name,
                                      struct event *event, struct error *error)
{
    bool hybrid = core_pmus_are_hybrid(&resolver->cores);
    if (resolver->cpu.assumed)
        return resolve_assumed(resolver, name, event);
    if (strchr(name, '/')) {
        enum lookup lookup = resolve_pmu_terms(resolver, name, event, error);
        event->terms[0].encoding.native[0] = '\0';
        event->terms[0].encoding.for_papi = false;
        return lookup;
    }
    if (papi_preset_is_name(name))
        return papi_preset_resolve(name, hybrid, event, error);
    /* A file is for one kind of core, and its count must not pass for that of all cores. */
    if (resolve_in_file(resolver, name, event))
        return !hybrid ? LOOKUP_FOUND
                       : lookup_invalid(error,
                                        "this CPU has several kinds of core; name the one that the "
                                        "file is for, as in %s/%s/",
                                        resolver->cores.kinds[0].name, name);
    if (generic_resolve(name, event) || resolve_raw(name, event))
        return LOOKUP_FOUND;
    enum lookup lookup = tracepoint_resolve(name, event, error);
    if (lookup == LOOKUP_UNKNOWN)
        lookup = resolve_in_libpfm(resolver, name, event, error);
    return lookup == LOOKUP_UNKNOWN ? pmu_terms_resolve_alias(&resolver->cores, name, event, error)
                                    : lookup;
}

/* Which event a name means if both the kernel and the table of CPUs have one of that name. */
enum preference { PREFER_KERNEL, PREFER_TABLE };

static bool is_from_table(const struct resolver *resolver, const char *name,
                          enum preference preference)
{
    return cpu_model_defines(&resolver->cpu, name) &&
           (preference == PREFER_TABLE || !generic_resolve(name, &(struct event){0}));
}

/* Resolves any spelling except the name of an [event] section. */
static enum lookup resolve_spec(const struct resolver *resolver, const char *spec,
                                enum preference preference, struct event *event,
                                struct error *error)
{
    char name[SPEC_SIZE];
    text_copy(name, sizeof name, spec);
    struct modifiers modifiers = modifiers_cut(name);
    if (name[0] == '{')
        return lookup_invalid(error, "a group can stand only in the list of -e, without NAME=");
    struct encoding *first = &event->terms[0].encoding;
    char native[SPEC_SIZE];
    text_copy(native, sizeof native, name);
    enum lookup lookup = is_from_table(resolver, name, preference)
                             ? cpu_model_resolve(&resolver->cpu, name, event, error)
                             : LOOKUP_UNKNOWN;
    if (lookup == LOOKUP_UNKNOWN)
        lookup = resolve_in_sources(resolver, name, event, error);
    if (event_is_counter(event) && !event->cache[0])
        text_copy(
            event->cache, sizeof event->cache,
            generic_cache_level(first, resolver->cpu.length ? resolver->cpu.cores[0].cache : ""));
    if (event->term_count > 0 && !first->native[0])
        text_copy(first->native, SPEC_SIZE, native);
    if (lookup == LOOKUP_FOUND && modifiers.levels && first->levels)
        return lookup_invalid(error, "its levels are given twice; put them together, as in :uk");
    if (lookup == LOOKUP_FOUND && modifiers.vm_modes && first->vm_modes)
        return lookup_invalid(error, "it has both :mg or :mh and :G or :H; keep one of them");
    for (size_t i = 0; i < event->term_count; i++) {
        const char *quirk =
            quirks_find(&resolver->cores, resolver->vendor, &event->terms[i].encoding);
        if (quirk)
            event_mark_unsupported(event, quirk);
    }
    modifiers_apply(modifiers, event);
    return lookup;
}

/*
 * Without tracefs nothing says which tracepoints exist. One is then an event that cannot be
 * counted, so that a configuration which names it still loads, unless it looks like a typo.
 */
static enum lookup presume_tracepoint(const struct resolver *resolver, const char *spec,
                                      struct event *event)
{
    char name[SPEC_SIZE];
    text_copy(name, sizeof name, spec);
    modifiers_cut(name);
    const char *obstacle = tracepoint_is_likely(name) ? tracepoint_obstacle() : NULL;
    if (!obstacle)
        return LOOKUP_UNKNOWN;
    struct nearest nearest = {.typed = name};
    resolve_list(resolver, false, &(struct lister){lister_offer_nearest, &nearest},
                 &(struct error){0});
    if (nearest_is_near(&nearest))
        return LOOKUP_UNKNOWN;
    event->is_tracepoint = true;
    text_format(event->why_unsupported, sizeof event->why_unsupported,
                "it may be a tracepoint, but %s", obstacle);
    return LOOKUP_FOUND;
}

static void try_opening(const struct resolver *resolver, struct event *event)
{
    event->countable = !event->why_unsupported[0] &&
                       (!resolver->can_count || resolver->can_count(resolver->machine, event));
}

static void init_event(struct event *event, const char *spec)
{
    *event = (struct event){0};
    name_to_key(event->name, spec);
    text_copy(event->spec, sizeof event->spec, spec);
}

/* Takes the first of "a | b" that opens, or else the first that exists, which has the reason. */
static void resolve_first_of(const struct resolver *resolver, const char *choices,
                             struct event *event)
{
    char spec[SPEC_SIZE];
    struct event tried;
    struct error ignored;
    bool any = false;
    bool alone = !strchr(choices, '|');
    while (text_next_item(&choices, "|", spec, sizeof spec)) {
        init_event(&tried, spec);
        enum lookup lookup = resolve_spec(resolver, spec, PREFER_KERNEL, &tried, &ignored);
        if (lookup == LOOKUP_UNKNOWN && alone)
            lookup = presume_tracepoint(resolver, spec, &tried);
        if (lookup != LOOKUP_FOUND)
            continue;
        try_opening(resolver, &tried);
        if (tried.countable || !any)
            *event = tried;
        if (tried.countable)
            return;
        any = true;
    }
    if (!any && resolver->cores.length == 0)
        event_mark_unsupported(event, "this machine has no PMU");
    else if (!any)
        event_mark_unsupported(event, cpu_model_is_known(&resolver->cpu)
                                          ? "this CPU does not have it"
                                          : REASON_NOT_IN_TABLE);
}

static enum lookup resolve_live(const struct resolver *resolver, const char *spec,
                                enum preference preference, struct event *event,
                                struct error *error)
{
    char name[SPEC_SIZE];
    const char *help = NULL;
    text_copy(name, sizeof name, spec);
    struct modifiers modifiers = modifiers_cut(name);
    const char *choices =
        resolver->choices ? resolver->choices(resolver->definitions, name, &help) : NULL;
    init_event(event, spec);
    if (strlen(spec) >= SPEC_SIZE)
        return lookup_invalid(error, "'%.20s...' is too long: an event has at most %d characters",
                              spec, SPEC_SIZE - 1);
    const char *help_of_cpu = cpu_model_help(&resolver->cpu, name);
    help = help_of_cpu && preference == PREFER_TABLE ? help_of_cpu : help;
    if (!choices || cpu_model_defines(&resolver->cpu, name)) {
        enum lookup lookup = resolve_spec(resolver, spec, preference, event, error);
        if (lookup == LOOKUP_UNKNOWN)
            lookup = presume_tracepoint(resolver, spec, event);
        if (help)
            text_copy(event->help, sizeof event->help, help);
        if (lookup == LOOKUP_WRONG)
            error_context(error, "the event '%s'", spec);
        if (lookup == LOOKUP_FOUND)
            try_opening(resolver, event);
        return lookup;
    }
    resolve_first_of(resolver, choices, event);
    name_to_key(event->name, spec);
    /* A generic name that stands for something else is a binding, and the header must say so. */
    struct event generic;
    event->bound = generic_resolve(name, &generic) && !name_equal(name, event->spec);
    modifiers_apply(modifiers, event);
    if (modifiers.levels || modifiers.vm_modes)
        try_opening(resolver, event);
    if (help)
        text_copy(event->help, sizeof event->help, help);
    return LOOKUP_FOUND;
}

/* Finds a recorded event by name. This machine may have help for it, though another counted it. */
static bool resolve_recorded(const struct resolver *resolver, struct event *event)
{
    int index = run_find_event(resolver->recorded, event->name);
    if (index < 0)
        return false;
    const struct run_event *recorded = &resolver->recorded->events[index];
    const char *help = NULL;
    if (resolver->choices)
        resolver->choices(resolver->definitions, event->name, &help);
    const char *help_of_cpu =
        recorded->bound_to[0] ? NULL : cpu_model_help(&resolver->cpu, event->name);
    help = help_of_cpu ? help_of_cpu : help;
    if (!generic_resolve(event->name, event) || recorded->bound_to[0] || help_of_cpu)
        text_copy(event->help, sizeof event->help, help ? help : recorded->native);
    event->usage = recorded->in_nanoseconds ? USAGE_CPU_TIME : USAGE_NONE;
    event->countable = !recorded->quality;
    return true;
}

enum lookup resolve_lookup(const struct resolver *resolver, const char *spec, struct event *event,
                           struct error *error)
{
    if (!resolver->recorded && !resolver->accepts_any_name)
        return resolve_live(resolver, spec, PREFER_TABLE, event, error);
    init_event(event, spec);
    event->countable = resolver->accepts_any_name;
    if (resolver->accepts_any_name || resolve_recorded(resolver, event))
        return LOOKUP_FOUND;
    struct event known;
    enum lookup lookup = resolve_live(resolver, spec, PREFER_TABLE, &known, error);
    text_copy(event->help, sizeof event->help, known.help);
    event->usage = known.usage;
    /* The recording may have the event under another name. */
    const struct encoding *encoding = &known.terms[0].encoding;
    for (size_t i = 0; lookup == LOOKUP_FOUND && i < resolver->recorded->event_count; i++) {
        const struct run_event *recorded = &resolver->recorded->events[i];
        if (name_equal(recorded->bound_to, spec) ||
            (event_is_counter(&known) && !encoding_has_modifiers(encoding) &&
             strcmp(recorded->native, encoding->native) == 0)) {
            text_copy(event->spec, sizeof event->spec, recorded->name);
            event->countable = !recorded->quality;
        }
    }
    return lookup;
}

/* Puts the kernel's generic event in the place of the table's, if that is no loss. */
static void prefer_kernel(const struct resolver *resolver, const char *spec, struct event *event)
{
    char name[SPEC_SIZE];
    struct event generic;
    text_copy(name, sizeof name, spec);
    modifiers_cut(name);
    if (cpu_model_defines(&resolver->cpu, name) && generic_resolve(name, &generic) &&
        !(event->countable && cpu_model_replaces(&resolver->cpu, name)) &&
        resolve_live(resolver, spec, PREFER_KERNEL, &generic, &(struct error){0}) == LOOKUP_FOUND &&
        (generic.countable || !event->countable))
        *event = generic;
}

bool resolve_event(const struct resolver *resolver, const char *spec, struct event *event,
                   struct error *error)
{
    enum lookup lookup = resolve_lookup(resolver, spec, event, error);
    if (lookup == LOOKUP_FOUND && !resolver->recorded && !resolver->accepts_any_name)
        prefer_kernel(resolver, spec, event);
    if (lookup != LOOKUP_UNKNOWN)
        return lookup == LOOKUP_FOUND;
    struct nearest nearest = {.typed = spec};
    resolve_offer_names(resolver, &nearest);
    return error_usage(error, "unknown event '%s'%s (`pmctop events` lists all)", spec,
                       nearest_suggestion(&nearest));
}

/* Passes on the names that the table of CPUs does not define. The table lists its own. */
struct unless_in_table {
    const struct resolver *resolver;
    const struct lister *lister;
};

static void take_unless_in_table(void *context, const char *name, const char *source,
                                 const char *help)
{
    const struct unless_in_table *filter = context;
    if (!cpu_model_defines(&filter->resolver->cpu, name))
        filter->lister->take(filter->lister->context, name, source, help);
}

bool resolve_list(const struct resolver *resolver, bool presets, const struct lister *lister,
                  struct error *error)
{
    struct lister others = {take_unless_in_table, &(struct unless_in_table){resolver, lister}};
    generic_list(&others);
    if (resolver->list_choices)
        resolver->list_choices(resolver->definitions, &others);
    cpu_model_list(&resolver->cpu, lister);
    perfmon_list(&resolver->file, lister);
    if (resolver->cpu.assumed)
        return true;
    if (presets)
        papi_preset_list(lister);
    bool complete = pmu_terms_list(&resolver->cores, lister, error);
    libpfm_list(lister);
    return complete && tracepoint_list(lister, error);
}

void resolve_offer_names(const struct resolver *resolver, struct nearest *nearest)
{
    for (size_t i = 0; resolver->recorded && i < resolver->recorded->event_count; i++)
        nearest_offer(nearest, resolver->recorded->events[i].name);
    resolve_list(resolver, papi_preset_is_name(nearest->typed),
                 &(struct lister){lister_offer_nearest, nearest}, &(struct error){0});
}
