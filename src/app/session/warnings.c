#include "app/session/warnings.h"

#include <string.h>

#include "app/message.h"
#include "collect/hints.h"
#include "util/text.h"

/*
 * Names the requested events that cannot be counted, and why. Returns false if there are none.
 * Sets `covers_notice` if the run's first notice would say the same again.
 */
static bool describe_missing(const struct run *run, struct event_mask requested, char *text,
                             size_t size, bool *covers_notice)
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
    char line[NOTICE_SIZE];
    notice_format(line, &run->notices[0]);
    if (denied && run->notice_count > 0)
        text_append(text, size, ". %s", line);
    *covers_notice = previous && (denied || run->notices[0].code == NOTICE_MISSING_EVENTS);
    return previous != NULL;
}

static bool needs_held_pmu(const struct setup *setup, struct event_mask requested)
{
    for (size_t i = 0; setup->machine.busy && i < setup->events.length; i++)
        if (event_mask_has(requested, i) && setup->events.events[i].terms[0].encoding.hardware)
            return true;
    return false;
}

bool warnings_give(const struct session *session, struct error *error)
{
    const struct options *options = session->options;
    const struct feed *feed = &session->feed;
    const struct run *run = &feed->header.run;
    const struct view *view = &session->view;
    const struct screen *screen = &view->screens[view->screen];
    char lacking[sizeof error->message] = "";
    char missing[sizeof error->message];
    if (options->view.screen && screen->lacks[0])
        text_format(lacking, sizeof lacking, "the %s screen lacks what %s: %s", screen->name,
                    options->verb == VERB_REPLAY ? "was not recorded" : "cannot be counted here",
                    screen->lacks);
    struct event_mask named = view->named_events;
    if (options->view.screen)
        named = event_mask_or(named, columns_events(&view->columns));
    struct event_mask requested = {0};
    /* A later run of a recording may have what the first lacks. */
    FOR_EACH_EVENT (i, named)
        if (!feed->reader || !session->setup->events.events[i].opens)
            event_mask_add(&requested, i);
    bool covers_notice;
    bool misses = describe_missing(run, requested, missing, sizeof missing, &covers_notice);
    if (options->strict && (*lacking || misses))
        return error_fail(error, "%s", *lacking ? lacking : missing);
    if (options->strict && !feed->reader && needs_held_pmu(session->setup, requested))
        return error_fail(error, "%s", hint_on_held_pmu);
    if (session->dashboard)
        return true;

    if (*lacking)
        message("%s", lacking);
    if (misses)
        message("%s", missing);
    for (size_t i = covers_notice; i < run->notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run->notices[i]);
        message("%s", line);
    }
    if (options->view.idle && feed->reader && !feed->header.idle)
        message("%s has no idle tasks. Fix: record with -i", feed->name);
    return true;
}

void warnings_give_new(const struct run *run, const struct snapshot *snapshot, unsigned *told)
{
    for (enum warning warning = 0; warning < WARNINGS; warning++) {
        if (!(snapshot->warnings & ~*told & 1U << warning))
            continue;
        char line[NOTICE_SIZE];
        notice_format(line, &run->warnings[warning]);
        message_if_writable("%s", line);
    }
    *told |= snapshot->warnings;
}
