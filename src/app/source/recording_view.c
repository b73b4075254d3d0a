#include "app/source/recording_view.h"

#include "app/message.h"
#include "store/time_range.h"
#include "util/text.h"
#include "view/value_format.h"

/* The formulas are this machine's, so the other one is told only the events that they need. */
static bool add_needed_events(struct buffer *command, struct view *view, struct options *options,
                              struct setup *setup, struct error *error)
{
    struct view_options wanted = options->view;
    if (!wanted.screen)
        wanted.screen =
            section_text(config_find(&setup->config, SECTION_SETTINGS, ""), CONFIG_SCREEN);
    setup->resolver.trusts = true;
    bool known = view_init(view, &wanted, MEDIUM_DATA, &setup->registry, error);
    setup->resolver.trusts = false;
    if (!known)
        return false;
    struct sampling_detail detail = view_detail(view);
    struct buffer list = {0};
    buffer_add(&list, detail.swap ? "swap" : "cpu");
    for (size_t i = EVENT_TASK_CLOCK + 1; i < setup->events.length; i++)
        if (event_mask_has(detail.events, i))
            buffer_format(&list, ",%s", setup->events.events[i].spec);
    buffer_add(command, " --columns");
    remote_add_word(command, list.failed ? "" : list.data);
    command->failed |= list.failed;
    buffer_free(&list);
    return true;
}

static bool connect_to_host(struct feed *feed, struct view *view, struct options *options,
                            struct setup *setup, struct error *error)
{
    struct buffer command = {0};
    buffer_format(&command, "%s record - --group-by %s%s",
                  options->remote_pmctop ? options->remote_pmctop : "pmctop",
                  grouping_name(options->view.grouping), options->view.idle ? " --idle" : "");
    for (size_t i = 0; i < options->for_the_host_count; i++) {
        buffer_format(&command, " --%s", options->for_the_host[i].spec->name);
        remote_add_word(&command, options->for_the_host[i].text);
    }
    bool connected = add_needed_events(&command, view, options, setup, error) &&
                     (!command.failed || error_no_memory(error)) &&
                     feed_open_host(feed, options->host, command.data, error);
    buffer_free(&command);
    return connected;
}

/* Where runs disagree on what a name stands for, the run in which the excerpt begins prevails. */
bool playback_open_file(struct feed *feed, const char *path, const struct options *options,
                        struct error *error)
{
    struct snapshot *first = NULL;
    if (!feed_open_recording(feed, path, error))
        return false;
    if (!time_range_apply(feed->reader, &options->from, &options->to, error))
        return error_context(error, "%s", feed->name);
    bool found = !options->from.kind || reader_is_stream(feed->reader) ||
                 (reader_next(feed->reader, &first, error) != READ_FAILED &&
                  reader_go_to_time(feed->reader, 0, error));
    snapshot_release(first);
    return found && reader_find_events(feed->reader, error);
}

/* They are not added as columns by themselves, which would change the header of a script's CSV. */
static void tell_of_later_events(const struct feed *feed, const struct event_set *selected)
{
    const struct run *all = reader_all_events(feed->reader);
    char names[NOTICE_SIZE] = "";
    for (size_t i = reader_header(feed->reader)->run.event_count; i < all->event_count; i++) {
        char name[2 * NAME_SIZE];
        format_event(name, sizeof name, &all->events[i]);
        if (!all->events[i].quality && event_set_find(selected, all->events[i].name) < 0)
            text_append(names, sizeof names, "%s%s", *names ? ", " : "", name);
    }
    if (*names)
        message("later runs of %s have other events, which -e NAME shows: %s", feed->name, names);
}

bool playback_open(struct feed *feed, struct view *view, enum medium medium, const char *path,
                   struct options *options, struct setup *setup, struct error *error)
{
    if (options->host ? !connect_to_host(feed, view, options, setup, error)
                      : !playback_open_file(feed, path, options, error))
        return false;
    const struct run_header *recorded = reader_header(feed->reader);
    if (options->view.grouping == GROUP_CPU && !recorded->run.per_cpu)
        return error_fail(error, "-g cpu needs a recording by the bpf engine, and %s is by %s",
                          feed->name, recorded->run.engine);
    if (!setup_adopt(setup, options, recorded, reader_all_events(feed->reader), error) ||
        !view_init(view, &options->view, medium, &setup->registry, error))
        return false;
    tell_of_later_events(feed, &setup->events);
    reader_select(feed->reader, &setup->events);
    feed->header = *reader_header(feed->reader);
    feed->left = options->iterations;
    return true;
}
