#include "event/cpu_model.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "event/counter_constraints.h"
#include "event/generic_events.h"
#include "metric/formula_parser.h"

#define FOR_EACH_CORE(core, cpu)                                                                \
    for (const struct core_model *(core) = (cpu)->cores; (core) < (cpu)->cores + (cpu)->length; \
         (core)++)

static const char lacks_it[] = "this CPU does not have it";

/* A child's formula for an event replaces its parent's `missing`, and the reverse. */
static const struct cpu_definition *find(const struct core_model *core, enum definition_kind kind,
                                         const char *name)
{
    for (size_t i = 0; i < core->length; i++) {
        const struct cpu_definition *found = &core->definitions[i];
        if ((found->kind == kind ||
             (kind == DEFINITION_EVENT && found->kind == DEFINITION_MISSING)) &&
            name_equal(found->name, name))
            return found;
    }
    return NULL;
}

static bool has_generic(const struct core_model *core, const struct encoding *encoding)
{
    char name[NAME_SIZE];
    for (const char *list = core->generic; text_next_item(&list, ", ", name, sizeof name);) {
        struct event listed = {0};
        const struct encoding *other = &listed.terms[0].encoding;
        if (generic_resolve(name, &listed) && other->type == encoding->type &&
            other->config == encoding->config)
            return true;
    }
    return false;
}

/* Parses "r20d1 on 0-3 rare". */
static bool parse_counter(const struct cpu_definition *counter, struct encoding *encoding,
                          struct error *error)
{
    char word[24] = "";
    const char *rest = counter->text;
    text_next_item(&rest, " \t", word, sizeof word);
    size_t digits = strspn(word + 1, "0123456789abcdefABCDEF");
    bool valid = word[0] == 'r' && digits > 0 && digits <= 16 && !word[1 + digits];
    *encoding = (struct encoding){PERF_TYPE_RAW, strtoull(word + 1, NULL, 16), .hardware = true,
                                  .common = true};
    text_copy(encoding->native, sizeof encoding->native, counter->name);
    while (valid && text_next_item(&rest, " \t", word, sizeof word)) {
        if (name_equal(word, "rare")) {
            encoding->common = false;
            encoding->rare = true;
            continue;
        }
        valid = name_equal(word, "on");
        for (unsigned long first, last; pmu_sysfs_next_range(&rest, &first, &last);)
            for (; first <= last && first < 32; first++)
                encoding->constraint.general |= 1U << first;
        valid &= encoding->constraint.general != 0;
    }
    return valid || error_usage(error,
                                "%s: a counter is a code such as r20d1, which `on 0-3` and `rare` "
                                "may follow, not '%.40s'",
                                counter->place, counter->text);
}

/* The state of compiling an event's formula for one kind of core. */
struct compilation {
    const struct cpu_model *cpu;
    const struct core_model *core;
    struct event *event;
    const char *missing; /* why the core lacks one of the inputs, or NULL */
};

/* An Arm PMU opens any code, but sysfs lists only the architectural events that the core has. */
static bool is_in_sysfs(const struct compilation *compilation, const char *name)
{
    char file[NAME_SIZE];
    char terms[32];
    name_normalize(file, name);
    return pmu_sysfs_read(&(struct pmu_sysfs){.devices = compilation->cpu->devices},
                          compilation->core->pmu, "events", file, terms, sizeof terms);
}

static enum lookup find_counter(void *context, const char *name, size_t *index, struct error *error)
{
    struct compilation *compilation = context;
    const struct core_model *core = compilation->core;
    struct event *event = compilation->event;
    const struct cpu_definition *counter = find(core, DEFINITION_COUNTER, name);
    const struct cpu_definition *other = find(core, DEFINITION_EVENT, name);
    struct event input = {0};
    *index = 0;
    if (!counter && other && other->kind == DEFINITION_MISSING) {
        compilation->missing = other->text;
        return LOOKUP_FOUND;
    }
    struct encoding *encoding = &input.terms[0].encoding;
    if (counter && !parse_counter(counter, encoding, error))
        return LOOKUP_WRONG;
    if (!counter && !(generic_resolve(name, &input) && encoding->hardware))
        return LOOKUP_UNKNOWN;
    /* On this machine the kernel knows the constraints, and the plan is tried on the PMU. */
    if (!compilation->cpu->assumed) {
        encoding->constraint = (struct constraint){0};
        if (counter && core->architectural && !is_in_sysfs(compilation, name))
            compilation->missing = lacks_it;
    }
    encoding->only_pmu = core->only_pmu;
    if (core->only_pmu)
        text_format(encoding->native, SPEC_SIZE, "%s/%s/", core->pmu, name);
    while (*index < event->term_count && !encoding_equal(&event->terms[*index].encoding, encoding))
        ++*index;
    if (*index == TERMS_MAX)
        return lookup_invalid(error, "it needs too many counters: the limit is %d", TERMS_MAX);
    event->terms[*index] = (struct term){*encoding, 1};
    event->term_count = MAX(event->term_count, *index + 1);
    return LOOKUP_FOUND;
}

static void offer_counters(void *context, struct nearest *nearest)
{
    const struct core_model *core = ((const struct compilation *)context)->core;
    for (size_t i = 0; i < core->length; i++)
        if (core->definitions[i].kind == DEFINITION_COUNTER)
            nearest_offer(nearest, core->definitions[i].name);
}

static struct formula formula_of(const struct cpu_definition *definition)
{
    return (struct formula){definition->name, definition->text, definition->place, 0};
}

static bool event_at(const void *context, size_t index, struct formula *formula)
{
    const struct core_model *core = context;
    for (size_t i = 0; i < core->length; i++) {
        const struct cpu_definition *definition = &core->definitions[i];
        if (definition->kind == DEFINITION_EVENT && index-- == 0) {
            /* One that a child has replaced gets no name, so that nothing finds it. */
            *formula = formula_of(definition);
            if (definition != find(core, DEFINITION_EVENT, definition->name))
                formula->name = "";
            return true;
        }
    }
    return false;
}

/* Adds what one kind of core counts to the event's formula, or else sets `missing`. */
static enum lookup add_core(const struct cpu_model *cpu, const struct core_model *core,
                            const struct cpu_definition *definition, struct event *event,
                            const char **missing, struct error *error)
{
    struct event extended = *event;
    struct compilation compilation = {cpu, core, &extended, NULL};
    struct formula formula = formula_of(definition);
    if (!formula_compile(&formula, &(struct formulas){event_at, core},
                         &(struct formula_inputs){find_counter, offer_counters, &compilation},
                         &extended.formula, error))
        return LOOKUP_WRONG;
    if (compilation.missing) {
        *missing = compilation.missing;
        return LOOKUP_UNKNOWN;
    }
    *event = extended;
    return LOOKUP_FOUND;
}

bool cpu_model_defines(const struct cpu_model *cpu, const char *name)
{
    FOR_EACH_CORE (core, cpu) {
        const struct cpu_definition *definition = find(core, DEFINITION_EVENT, name);
        if (definition && !definition->overridden)
            return true;
    }
    return false;
}

enum lookup cpu_model_resolve(const struct cpu_model *cpu, const char *name, struct event *event,
                              struct error *error)
{
    if (!cpu_model_defines(cpu, name))
        return LOOKUP_UNKNOWN;
    const char *missing = lacks_it;
    size_t counting = 0;
    FOR_EACH_CORE (core, cpu) {
        const struct cpu_definition *definition = find(core, DEFINITION_EVENT, name);
        enum lookup lookup = LOOKUP_UNKNOWN;
        if (definition && definition->kind == DEFINITION_MISSING)
            missing = definition->text;
        else if (definition)
            lookup = add_core(cpu, core, definition, event, &missing, error);
        if (lookup == LOOKUP_WRONG)
            return lookup;
        counting += lookup == LOOKUP_FOUND;
    }
    struct event generic = {0};
    if (generic_resolve(name, &generic) && counting < cpu->length &&
        cpu_model_has_generic(cpu, &generic.terms[0].encoding)) {
        event->term_count = event->formula.length = 0;
        return LOOKUP_UNKNOWN;
    }
    text_copy(event->help, sizeof event->help, generic.help);
    text_copy(event->cache, sizeof event->cache,
              generic_cache_level(&generic.terms[0].encoding, ""));
    if (counting == 0)
        event_mark_unsupported(event, missing);
    event->partial = counting > 0 && counting < cpu->length;
    if (event->formula.length == 1 && event->term_count == 1)
        event->formula.length = 0;
    /* A task that did not run on a kind of core has counts of 0 there, which add nothing. */
    for (size_t i = 0; i < event->formula.length; i++)
        if (event->formula.steps[i].operation == OP_DIVIDE)
            event->formula.steps[i].operation = OP_DIVIDE_OR_ZERO;
    return LOOKUP_FOUND;
}

bool cpu_model_replaces(const struct cpu_model *cpu, const char *name)
{
    char listed[NAME_SIZE];
    const char *list = cpu->cores[0].replaces;
    while (list && text_next_item(&list, ", ", listed, sizeof listed))
        if (name_equal(listed, name))
            return true;
    return false;
}

const char *cpu_model_help(const struct cpu_model *cpu, const char *name)
{
    const struct cpu_definition *help = find(&cpu->cores[0], DEFINITION_HELP, name);
    return help && !help->overridden ? help->text : NULL;
}

bool cpu_model_has_generic(const struct cpu_model *cpu, const struct encoding *encoding)
{
    FOR_EACH_CORE (core, cpu)
        if (!has_generic(core, encoding))
            return false;
    return true;
}

bool cpu_model_is_known(const struct cpu_model *cpu)
{
    FOR_EACH_CORE (core, cpu)
        if (!core->section || core->architectural)
            return false;
    return cpu->length > 0;
}

void cpu_model_title(const struct cpu_model *cpu, char *text, size_t size)
{
    text[0] = '\0';
    FOR_EACH_CORE (core, cpu)
        if (core->section && !strstr(text, core->title))
            text_append(text, size, "%s%s", text[0] ? "; " : "", core->title);
}

bool cpu_model_fits(const struct cpu_model *cpu, const struct encoding *const *encodings,
                    size_t length, bool watchdog)
{
    enum { COUNTERS_MAX = 64 };
    FOR_EACH_CORE (core, cpu) {
        const struct encoding *own[COUNTERS_MAX];
        size_t count = 0;
        for (size_t i = 0; i < length && count < COUNTERS_MAX; i++)
            if (!encodings[i]->only_pmu || encodings[i]->only_pmu == core->only_pmu)
                own[count++] = encodings[i];
        if (!counter_constraints_hold(own, count, core->counters, watchdog))
            return false;
    }
    return true;
}

/* The definition of an event on the first kind of core that has one. */
static const struct cpu_definition *find_first(const struct cpu_model *cpu, const char *name)
{
    const struct cpu_definition *found = NULL;
    for (size_t i = 0; i < cpu->length && !found; i++)
        found = find(&cpu->cores[i], DEFINITION_EVENT, name);
    return found;
}

void cpu_model_list(const struct cpu_model *cpu, const struct lister *lister)
{
    FOR_EACH_CORE (core, cpu) {
        for (size_t i = 0; i < core->length; i++) {
            const struct cpu_definition *definition = &core->definitions[i];
            if (definition == find_first(cpu, definition->name) && !definition->overridden)
                lister->take(lister->context, definition->name, "cpu", definition->text);
        }
    }
}

static bool check_event(const struct cpu_model *cpu, const struct cpu_definition *definition,
                        struct error *error)
{
    struct event event = {0};
    const char *missing;
    enum lookup lookup = add_core(cpu, &cpu->cores[0], definition, &event, &missing, error);
    if (lookup != LOOKUP_FOUND)
        return lookup == LOOKUP_UNKNOWN;
    for (size_t i = 0; i < event.formula.length; i++)
        if (event.formula.steps[i].operation == OP_INTERVAL)
            return error_usage(error, "%s: the event %s is a count, and so cannot use the interval",
                               definition->place, definition->name);
    return event.term_count > 0 || error_usage(error, "%s: the event %s uses no counter",
                                               definition->place, definition->name);
}

bool cpu_model_check(const struct cpu_model *cpu, struct error *error)
{
    const struct core_model *core = &cpu->cores[0];
    for (size_t i = 0; i < core->length; i++) {
        const struct cpu_definition *definition = &core->definitions[i];
        if (definition->kind == DEFINITION_COUNTER &&
            !parse_counter(definition, &(struct encoding){0}, error))
            return false;
        if (definition->kind == DEFINITION_MISSING && !definition->text[0])
            return error_usage(error, "%s: `missing` needs a reason", definition->place);
        if (definition->kind == DEFINITION_EVENT &&
            definition == find(core, DEFINITION_EVENT, definition->name) &&
            !check_event(cpu, definition, error))
            return false;
    }
    return true;
}
