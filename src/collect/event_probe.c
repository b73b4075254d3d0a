#include "collect/event_probe.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "collect/hints.h"
#include "event/counter_constraints.h"
#include "event/generic_events.h"
#include "util/debug_log.h"
#include "util/text.h"

static void refuse(struct run_event *described, const char *reason)
{
    described->quality = QUALITY_UNSUPPORTED;
    text_copy(described->reason, sizeof described->reason, reason);
}

/* Switches and migrations, by any name. At user level their counters open, and read a false 0. */
static bool misses_kernel_event(const struct pmu_support *machine, const struct event *event)
{
    const struct encoding *encoding = &event->terms[0].encoding;
    return event->term_count > 0 && encoding->type == PERF_TYPE_SOFTWARE &&
           (encoding->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            encoding->config == PERF_COUNT_SW_CPU_MIGRATIONS) &&
           (!machine->kernel_level || encoding->levels == LEVEL_USER);
}

bool event_probe_try(const struct pmu_support *machine, const struct event *event,
                     struct run_event *described)
{
    /* PAPI says that it is disabled where the cause is that there is no PMU, or no permission. */
    if (event->obstacle[0] && event->term_count == 0 && !event_is_time(event) &&
        (!machine->has_pmu || machine->refusal))
        hint_on_event(machine, ENOENT, described);
    else if (event->obstacle[0])
        refuse(described, event->obstacle);
    if (event->obstacle[0])
        return false;
    if (misses_kernel_event(machine, event)) {
        described->quality = machine->kernel_level ? QUALITY_UNSUPPORTED : QUALITY_DENIED;
        text_copy(described->reason, sizeof described->reason,
                  "it happens in the kernel, and would read 0 at user level");
        return false;
    }
    for (size_t i = 0; i < event->term_count; i++) {
        int refusal = pmu_support_try(machine, &event->terms[i].encoding);
        if (refusal) {
            struct pmu_support as_if = *machine;
            as_if.has_pmu |= !event->terms[i].encoding.hardware;
            hint_on_event(&as_if, refusal, described);
            return false;
        }
        if (pmu_support_never_runs(machine, &event->terms[i].encoding)) {
            refuse(described, "the kernel opens it, but the PMU never runs it");
            return false;
        }
    }
    return event->term_count > 0;
}

struct event_mask event_probe_all(const struct pmu_support *machine, const struct event_set *events,
                                  struct run *run)
{
    struct event_mask countable = {0};
    run->event_count = events->length;
    for (size_t i = 0; i < events->length; i++) {
        const struct event *event = &events->events[i];
        struct run_event *described = &run->events[i];
        text_copy(described->name, sizeof described->name, event->name);
        text_copy(described->bound_to, sizeof described->bound_to, event->bound ? event->spec : "");
        if (event_probe_try(machine, event, described))
            event_mask_add(&countable, i);
    }
    return countable;
}

static void name_terms(const struct event *event, struct run_event *described)
{
    char *native = described->native;
    text_copy(native, NATIVE_SIZE, event->term_count ? "" : event->spec);
    for (size_t i = 0; i < event->term_count; i++) {
        const struct term *term = &event->terms[i];
        if (i > 0 || term->weight < 0)
            text_append(native, NATIVE_SIZE, term->weight < 0 ? " - " : " + ");
        if (abs(term->weight) != 1)
            text_append(native, NATIVE_SIZE, "%d * ", abs(term->weight));
        text_append(native, NATIVE_SIZE, "%s", term->encoding.native);
    }
    if (event->term_count > 0 && event->terms[0].encoding.levels)
        text_append(native, NATIVE_SIZE,
                    event->terms[0].encoding.levels == LEVEL_USER ? ":u" : ":k");
    if (event->term_count == 1)
        text_copy(described->cache, sizeof described->cache,
                  generic_cache_level(&event->terms[0].encoding));
}

static void spell_encodings(const struct event *event, char text[NATIVE_SIZE])
{
    for (size_t i = 0; i < event->term_count; i++) {
        const struct encoding *encoding = &event->terms[i].encoding;
        text_append(text, NATIVE_SIZE, "%stype=%u,config=0x%" PRIx64, i ? " " : "", encoding->type,
                    encoding->config);
        if (encoding->config1)
            text_append(text, NATIVE_SIZE, ",config1=0x%" PRIx64, encoding->config1);
        if (encoding->config2)
            text_append(text, NATIVE_SIZE, ",config2=0x%" PRIx64, encoding->config2);
    }
}

static void fall_back_to_proc(const struct pmu_support *machine, const struct event *event,
                              struct run_event *described)
{
    if (pmu_support_has_usage(machine, event->usage)) {
        described->quality = 0;
        described->reason[0] = '\0';
        text_copy(described->native, sizeof described->native, "/proc");
    } else if (event->usage != USAGE_NONE) {
        refuse(described, "this kernel's /proc does not give it");
    } else if (!described->quality) {
        refuse(described, "the proc engine has no counters");
    }
}

void event_probe_describe(const struct pmu_support *machine, const struct event_set *events,
                          struct event_mask countable, struct run *run)
{
    for (size_t i = 0; i < events->length; i++) {
        const struct event *event = &events->events[i];
        struct run_event *described = &run->events[i];
        name_terms(event, described);
        described->in_nanoseconds = event_is_time(event);
        if (event_mask_has(countable, i))
            spell_encodings(event, described->encoding);
        else if (!event->obstacle[0])
            fall_back_to_proc(machine, event, described);
        debug_log("event %s (%s): %s%s", described->name, described->native,
                  described->quality ? "cannot be counted: " : "",
                  described->quality ? described->reason : described->encoding);
    }
}

struct fitting {
    const struct pmu_support *machine;
    const struct perfmon *file;
};

static bool fits(const struct encoding *const *encodings, size_t length, const void *context)
{
    const struct fitting *fitting = context;
    const struct pmu_support *machine = fitting->machine;
    bool from_file = !machine->has_pmu;
    for (size_t i = 0; i < length; i++)
        from_file |= encodings[i]->constraint.general || encodings[i]->constraint.fixed;
    if (from_file &&
        !constraints_hold(encodings, length, fitting->file->counters, machine->watchdog))
        return false;
    return !machine->has_pmu || machine->refusal || pmu_support_fits(machine, encodings, length);
}

bool event_probe_plan(const struct pmu_support *machine, const struct event_set *events,
                      struct event_mask wanted, bool no_copies, struct plan *plan,
                      struct error *error)
{
    struct fitting fitting = {machine, &events->resolver->file};
    return plan_make(plan, events, wanted, &(struct planner){fits, &fitting, no_copies}, error);
}
