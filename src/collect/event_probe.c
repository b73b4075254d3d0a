#include "collect/event_probe.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/hints.h"
#include "collect/perf_event.h"
#include "collect/permission_fixes.h"
#include "collect/virtual_pmu.h"
#include "data/time_parts.h"
#include "event/counter_constraints.h"
#include "event/modifiers.h"
#include "metric/metric_text.h"
#include "util/debug_log.h"
#include "util/text.h"

static void mark_unsupported(struct run_event *run_event, const char *reason)
{
    run_event->quality = QUALITY_UNSUPPORTED;
    text_copy(run_event->reason, sizeof run_event->reason, reason);
}

/*
 * Context switches, migrations and tracepoints happen in the kernel. At user level they read a
 * false 0, except that the tracepoints of system calls go by the level of the caller.
 */
static bool needs_kernel_level(const struct pmu_support *support, const struct event *event)
{
    const struct encoding *encoding = &event->terms[0].encoding;
    bool in_kernel = encoding->type == PERF_TYPE_TRACEPOINT
                         ? strncmp(encoding->native, "syscalls:", strlen("syscalls:")) != 0
                         : encoding->type == PERF_TYPE_SOFTWARE &&
                               (encoding->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                encoding->config == PERF_COUNT_SW_CPU_MIGRATIONS);
    return event->term_count > 0 && in_kernel &&
           (!support->kernel_level || encoding->levels == LEVEL_USER);
}

static void explain_kernel_level(const struct pmu_support *support, const struct event *event,
                                 struct run_event *run_event)
{
    mark_unsupported(run_event, "it happens in the kernel, and would read 0 at user level");
    if (support->kernel_level)
        return;
    run_event->quality = QUALITY_DENIED;
    /* Without a PMU, no notice of the run would give this fix. */
    if (event->is_tracepoint)
        text_append(run_event->reason, sizeof run_event->reason, REASON_FIX "%s)",
                    fix_for_privilege(support, "pmctop", "PERFMON").command);
}

/* Returns 0 or an errno. Unlike the events of other PMUs, a tracepoint opens at user level. */
static int try_counter(const struct pmu_support *support, const struct encoding *encoding)
{
    if (encoding->type != PERF_TYPE_TRACEPOINT)
        return pmu_support_try(support, encoding);
    int fd = perf_event_open_in(encoding,
                                &(struct perf_target){.flags = pmu_support_flags(support)}, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static void explain_open_failure(const struct pmu_support *support, const struct encoding *encoding,
                                 int open_errno, struct run_event *run_event)
{
    struct encoding plain = *encoding;
    plain.vm_modes = 0;
    /* A missing PMU is not the reason why a software event fails. */
    struct pmu_support assumed = *support;
    assumed.has_pmu |= !encoding->hardware;
    if (encoding->vm_modes && !error_is_shortage(open_errno) && !try_counter(support, &plain))
        mark_unsupported(run_event, "this PMU cannot tell a guest from its host");
    else
        hint_on_open_failure(&assumed, open_errno, run_event);
}

static bool try_event(const struct pmu_support *support, const struct event *event,
                      bool opens_tracepoint, struct run_event *run_event)
{
    /* PAPI says only that it is disabled when the real cause is no PMU or no permission. */
    if (event->why_unsupported[0] && event->term_count == 0 && !event_is_time(event) &&
        !event->is_tracepoint && (!support->has_pmu || support->open_errno))
        hint_on_open_failure(support, ENOENT, run_event);
    else if (event->why_unsupported[0])
        mark_unsupported(run_event, event->why_unsupported);
    if (event->why_unsupported[0])
        return false;
    if (needs_kernel_level(support, event)) {
        explain_kernel_level(support, event, run_event);
        return false;
    }
    if (support->host_only && event->terms[0].encoding.vm_modes == VM_GUEST) {
        mark_unsupported(run_event, "this PMU does not count inside guests");
        return false;
    }
    if (event->is_tracepoint && !opens_tracepoint && !support->open_errno)
        return true;
    for (size_t i = 0; i < event->term_count; i++) {
        int open_errno = try_counter(support, &event->terms[i].encoding);
        if (open_errno) {
            explain_open_failure(support, &event->terms[i].encoding, open_errno, run_event);
            return false;
        }
        if (pmu_support_never_runs(support, &event->terms[i].encoding)) {
            mark_unsupported(run_event, "the kernel opens it, but the PMU never runs it");
            return false;
        }
        if (virtual_pmu_filters(support, &event->terms[i].encoding)) {
            mark_unsupported(run_event, REASON_FILTERED);
            return false;
        }
    }
    return event->term_count > 0;
}

bool event_probe_try(const struct pmu_support *support, const struct event *event,
                     struct run_event *run_event)
{
    return try_event(support, event, false, run_event);
}

struct event_mask event_probe_all(const struct pmu_support *support, const struct event_set *events,
                                  struct run *run)
{
    struct event_mask countable = {0};
    run->event_count = events->length;
    for (size_t i = 0; i < events->length; i++) {
        const struct event *event = &events->events[i];
        struct run_event *run_event = &run->events[i];
        text_copy(run_event->name, sizeof run_event->name, event->name);
        text_copy(run_event->bound_to, sizeof run_event->bound_to, event->bound ? event->spec : "");
        if (try_event(support, event, true, run_event))
            event_mask_add(&countable, i);
    }
    return countable;
}

static void describe_formula(const struct event *event, char text[NATIVE_SIZE])
{
    const char *names[TERMS_MAX];
    struct buffer formula = {0};
    for (size_t i = 0; i < event->term_count; i++)
        names[i] = event->terms[i].encoding.native;
    metric_text_write(&formula, &event->formula, names);
    text_copy(text, NATIVE_SIZE, formula.data);
    buffer_free(&formula);
}

static void describe_terms(const struct event *event, struct run_event *run_event)
{
    char *native = run_event->native;
    text_copy(native, NATIVE_SIZE, event->term_count ? "" : event->spec);
    if (event->formula.length > 0)
        describe_formula(event, native);
    for (size_t i = 0; event->formula.length == 0 && i < event->term_count; i++) {
        const struct term *term = &event->terms[i];
        if (i > 0 || term->weight < 0)
            text_append(native, NATIVE_SIZE, term->weight < 0 ? " - " : " + ");
        if (abs(term->weight) != 1)
            text_append(native, NATIVE_SIZE, "%d * ", abs(term->weight));
        text_append(native, NATIVE_SIZE, "%s", term->encoding.native);
    }
    modifiers_append(native, NATIVE_SIZE, &event->terms[0].encoding);
    text_copy(run_event->cache, sizeof run_event->cache, event->cache);
}

static void describe_encodings(const struct event *event, char text[NATIVE_SIZE])
{
    /* The id of a tracepoint can change at a boot, and it is still the same event in a recording.
     */
    if (event->is_tracepoint) {
        text_format(text, NATIVE_SIZE, "type=%d,tracepoint=%s", PERF_TYPE_TRACEPOINT,
                    event->terms[0].encoding.native);
        return;
    }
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

/* Only the bpf engine has the time of interrupts. */
static bool is_traced(const struct pmu_support *support)
{
    return pmu_support_has_usage(support, USAGE_IRQ_TIME);
}

const char *event_probe_why_no_usage(const struct pmu_support *support, enum usage_field field)
{
    if (field == USAGE_IRQ_TIME)
        return "only the bpf engine traces interrupts";
    if (field != USAGE_IO_WAIT_TIME)
        return "this kernel's /proc does not give it";
    return is_traced(support) ? "a task that sleeps is on none of the CPUs of -C"
                              : "it needs the bpf engine, or sysctl kernel.task_delayacct=1";
}

static const char *source_of_usage(const struct pmu_support *support, const struct event *event)
{
    if (event->usage == USAGE_THROTTLED_TIME)
        return "cpu.stat";
    return is_traced(support) && time_part_has_name(event->name) ? "bpf" : "/proc";
}

static void fall_back_to_proc(const struct pmu_support *support, const struct event *event,
                              struct run_event *run_event)
{
    if (pmu_support_has_usage(support, event->usage)) {
        run_event->quality = 0;
        run_event->reason[0] = '\0';
        text_copy(run_event->native, sizeof run_event->native, source_of_usage(support, event));
    } else if (event->usage != USAGE_NONE) {
        mark_unsupported(run_event, event_probe_why_no_usage(support, event->usage));
    } else if (!run_event->quality) {
        mark_unsupported(run_event, "the proc engine has no counters");
    }
}

/* The fix is a part of its own, so that a narrow dashboard gives it a line and does not cut it. */
static void explain_missing_tracefs(const struct event_set *events, struct run *run)
{
    for (const struct event *event = events->events; event < events->events + events->length;
         event++) {
        const char *reason = event->why_unsupported;
        const char *fix = strstr(reason, REASON_FIX);
        if (!fix)
            continue;
        struct notice notice = {.code = NOTICE_MISSING_EVENTS};
        text_format(notice.text, NOTICE_SIZE, "%s: %.*s.", event->spec, (int)(fix - reason),
                    reason);
        fix += strlen(REASON_FIX);
        text_format(notice.fix, NOTICE_SIZE, "Fix: %.*s", (int)strcspn(fix, ")"), fix);
        run_add_notice(run, notice);
        return;
    }
}

void event_probe_describe(const struct pmu_support *support, const struct event_set *events,
                          struct event_mask countable, struct run *run)
{
    for (size_t i = 0; i < events->length; i++) {
        const struct event *event = &events->events[i];
        struct run_event *run_event = &run->events[i];
        describe_terms(event, run_event);
        run_event->in_nanoseconds = event_is_time(event);
        if (event_mask_has(countable, i))
            describe_encodings(event, run_event->encoding);
        else if (!event->why_unsupported[0])
            fall_back_to_proc(support, event, run_event);
        debug_log("event %s (%s): %s%s", run_event->name, run_event->native,
                  run_event->quality ? "cannot be counted: " : "",
                  run_event->quality ? run_event->reason : run_event->encoding);
    }
    explain_missing_tracefs(events, run);
}

struct fit_context {
    const struct pmu_support *support;
    const struct perfmon *file;
};

static bool fits(const struct encoding *const *encodings, size_t length, const void *context)
{
    const struct fit_context *fit = context;
    const struct pmu_support *support = fit->support;
    bool from_file = !support->has_pmu;
    for (size_t i = 0; i < length; i++)
        from_file |= encodings[i]->constraint.general || encodings[i]->constraint.fixed;
    if (from_file &&
        !counter_constraints_hold(encodings, length, fit->file->counters, support->watchdog))
        return false;
    return !support->has_pmu || support->open_errno || pmu_support_fits(support, encodings, length);
}

bool event_probe_plan(const struct pmu_support *support, const struct event_set *events,
                      struct event_mask wanted, bool no_duplicates, struct plan *plan,
                      struct error *error)
{
    struct fit_context fit = {support, &events->resolver->file};
    return plan_make(plan, events, wanted, &(struct planner){fits, &fit, no_duplicates}, error);
}
