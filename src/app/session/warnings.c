#include "app/session/warnings.h"

#include "app/message.h"
#include "collect/hints.h"
#include "util/debug_log.h"
#include "util/text.h"

/*
 * Names the requested events that cannot be counted, and why. Returns false if there are none. Sets
 * `repeats_notice` if the text makes the run's first notice redundant.
 */
static bool describe_missing(const struct run *run, struct event_mask requested, char *text,
                             size_t size, bool *repeats_notice)
{
    const struct run_event *previous = NULL;
    bool denied = false;
    text_copy(text, size, "cannot count ");
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        if (!event_mask_has(requested, i) || !event->quality)
            continue;
        if (previous && !name_equal(previous->reason, event->reason))
            text_append(text, size, ": %s; nor ", previous->reason);
        else if (previous)
            text_append(text, size, ", ");
        char name[NAME_SIZE];
        name_with_dashes(name, event->name);
        text_append(text, size, "%s%s%s", name, event->bound_to[0] ? "=" : "", event->bound_to);
        denied |= event->quality == QUALITY_DENIED;
        previous = event;
    }
    if (previous)
        text_append(text, size, ": %s", previous->reason);
    /* If permission was denied, the first notice has the fix. */
    char line[NOTICE_SIZE];
    notice_format(line, &run->notices[0]);
    if (denied && run->notice_count > 0)
        text_append(text, size, ". %s", line);
    *repeats_notice = previous && (denied || run->notices[0].code == NOTICE_MISSING_EVENTS);
    return previous != NULL;
}

static bool needs_held_pmu(const struct setup *setup, struct event_mask requested)
{
    for (size_t i = 0; setup->machine.busy && i < setup->events.length; i++)
        if (event_mask_has(requested, i) && setup->events.events[i].terms[0].encoding.hardware)
            return true;
    return false;
}

/* Whether the output has only a profile, whose event is not among those that are missing. */
static bool shows_only_profile(const struct options *options, const struct view *view,
                               const struct run *run)
{
    bool lists_functions =
        view->medium == MEDIUM_TABLE && grouping_is_functions(options->view.grouping);
    return (options->format->write_profile || lists_functions) && !options->record &&
           (view->profile_event >= run->event_count || !run->events[view->profile_event].quality);
}

static void print_notices(const struct run *run, size_t first, bool shows_counts,
                          void (*print)(const char *format, ...))
{
    for (size_t i = first; i < run->notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run->notices[i]);
        if (shows_counts || run->notices[i].code != NOTICE_MISSING_EVENTS)
            print("%s", line);
    }
}

bool warnings_give_at_start(const struct options *options, const struct setup *setup,
                            const struct view *view, const struct snapshot_source *source,
                            struct error *error)
{
    const struct run *run = &source->header.run;
    const struct screen *screen = &view->screens[view->screen];
    char lacking[sizeof error->message] = "";
    char missing[sizeof error->message];
    if (options->view.screen && screen->uncountable[0])
        text_format(lacking, sizeof lacking, "the %s screen lacks what %s: %s", screen->name,
                    command_reads_recording(options->command) ? "was not recorded"
                                                              : "cannot be counted here",
                    screen->uncountable);
    if (*lacking && screen->reason[0])
        text_append(lacking, sizeof lacking, " (%s)", screen->reason);
    else if (*lacking && command_reads_recording(options->command) && !screen->fallback_help)
        text_append(lacking, sizeof lacking, ". Fix: record with -S %s", screen->name);
    struct event_mask named = view->named_events;
    if (options->view.screen)
        named = event_mask_or(named, columns_events(&view->columns));
    struct event_mask requested = {0};
    /* A later run of a recording may have an event that the first run lacks. */
    FOR_EACH_EVENT (i, named)
        if (!source->reader || !setup->events.events[i].countable)
            event_mask_add(&requested, i);
    bool repeats_notice;
    bool misses = describe_missing(run, requested, missing, sizeof missing, &repeats_notice);
    if (options->strict && (*lacking || misses))
        return error_fail(error, "%s", *lacking ? lacking : missing);
    if (options->strict && !source->reader && needs_held_pmu(setup, requested))
        return error_fail(error, "%s", hint_on_busy_pmu);

    void (*print)(const char *, ...) = view->medium == MEDIUM_DASHBOARD ? debug_log : message;
    struct filter_needs filter = view_filter_needs(view);
    if (*lacking && !screen->fallback_help)
        print("%s", lacking);
    if (misses)
        print("%s", missing);
    if (*filter.fault.message)
        print("--filter: %s", filter.fault.message);
    if (options_filter_warning(options))
        print("%s", options_filter_warning(options));
    bool shows_counts = !shows_only_profile(options, view, run);
    if (screen->fallback_help && shows_counts)
        print("%s", screen->fallback_help);
    print_notices(run, repeats_notice, shows_counts, print);
    if (options->view.idle && source->reader && !source->header.idle)
        print("%s has no idle tasks. Fix: record with -i", source->name);
    return true;
}

void warnings_give_new(const struct run *run, const struct snapshot *snapshot, unsigned *given,
                       void (*print)(const char *format, ...))
{
    for (enum warning warning = 0; warning < WARNINGS; warning++) {
        if (!(snapshot->warnings & ~*given & 1U << warning))
            continue;
        char line[NOTICE_SIZE];
        notice_format(line, &run->warnings[warning]);
        print("%s", line);
    }
    *given |= snapshot->warnings;
}
