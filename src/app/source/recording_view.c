#include "app/source/recording_view.h"

#include "analysis/recording_summary.h"
#include "app/message.h"
#include "util/text.h"
#include "view/value_format.h"

/* The events of later runs get no columns unasked, because that would change a CSV header. */
static void report_later_events(const struct snapshot_source *source,
                                const struct event_set *selected)
{
    const struct run *all = reader_all_events(source->reader);
    char names[NOTICE_SIZE] = "";
    for (size_t i = reader_header(source->reader)->run.event_count; i < all->event_count; i++) {
        char name[2 * NAME_SIZE];
        format_event(name, sizeof name, &all->events[i]);
        if (!all->events[i].quality && event_set_find(selected, all->events[i].name) < 0)
            text_append(names, sizeof names, "%s%s", *names ? ", " : "", name);
    }
    if (*names)
        message("later runs of %s have other events, which -e NAME shows: %s", source->name, names);
}

bool recording_view_fail_without_profiles(const struct snapshot_source *source, struct error *error)
{
    return error_fail(error,
                      "-g function needs profiles, and %s has none%s. Fix: record with --profile",
                      source->name, reader_is_stream(source->reader) ? " at its start" : "");
}

/* A file without intervals passes, because it may have only just begun. */
bool recording_view_require_profiles(struct snapshot_source *source, bool of_all,
                                     struct error *error)
{
    bool empty = true;
    bool some = false;
    bool found = false;
    if (reader_is_stream(source->reader))
        return true;
    for (struct snapshot *snapshot; !found && (snapshot = summary_read(source->reader, error));) {
        empty = false;
        some |= snapshot->profile != NULL;
        found = snapshot->profile && !(of_all && snapshot->profile->info.target.key);
        snapshot_release(snapshot);
    }
    if (error->kind != ERROR_NONE || !reader_seek_time(source->reader, 0, error))
        return false;
    if (some && !found)
        return error_fail(
            error,
            "%s has samples only of a row that was open in the dashboard. Fix: "
            "list its functions with pmctop replay -g function --summary, or record with --profile",
            source->name);
    return found || empty || recording_view_fail_without_profiles(source, error);
}

bool recording_view_init(struct view *view, enum medium medium, struct snapshot_source *source,
                         struct options *options, struct setup *setup, struct error *error)
{
    if (grouping_is_functions(options->view.grouping) &&
        !recording_view_require_profiles(source, medium == MEDIUM_DASHBOARD || options->diff,
                                         error))
        return false;
    const struct run_header *recorded = reader_header(source->reader);
    if (options->view.grouping == GROUP_CPU && !recorded->run.per_cpu)
        return error_fail(error, "-g cpu needs a recording by the bpf engine, and %s is by %s",
                          source->name, recorded->run.engine);
    if (!setup_use_recording(setup, options, recorded, reader_all_events(source->reader), error) ||
        !view_init(view, &options->view, medium, &setup->registry, error))
        return false;
    report_later_events(source, &setup->events);
    reader_select(source->reader, &setup->events);
    source->header = *reader_header(source->reader);
    return true;
}
