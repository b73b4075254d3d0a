#include "app/session/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/http/http_server.h"
#include "app/message.h"
#include "app/source/recording_view.h"
#include "app/exit_status.h"
#include "app/session/warnings.h"
#include "event/papi_presets.h"
#include "tui/dashboard.h"
#include "util/capabilities.h"
#include "util/file.h"
#include "util/text.h"

static bool can_draw(const struct options *options)
{
    return options->verb == VERB_WATCH || options->verb == VERB_REPLAY;
}

static void choose_look(struct options *options)
{
    const char *no_color = getenv("NO_COLOR");
    bool terminal = !options->output && isatty(STDOUT_FILENO);
    options->view.records = options->record != NULL;
    options->batch |= !terminal && can_draw(options);
    options->view.color = options->color == COLOR_ALWAYS ||
                          (options->color == COLOR_AUTO && terminal && !(no_color && *no_color));
}

static bool fork_command(struct session *session, struct error *error)
{
    struct options *options = session->options;
    enum command_output output = COMMAND_SPOOLED;
    bool takes_stdout = (options->batch && !options->output) ||
                        (options->record && strcmp(options->record, "-") == 0);
    if (!session->dashboard)
        output = takes_stdout ? COMMAND_TO_STDERR : COMMAND_INHERITS;
    if (options->command && !command_fork(&session->command, options->command, output, error))
        return false;
    options->scope.command = session->command.pid;
    options->scope.orphans = &session->command.orphans;
    return true;
}

/* In text output a command decides for itself what a signal means, and is counted until it ends. */
static bool take_signals(struct session *session, struct error *error)
{
    return (!session->dashboard ||
            (session->terminal_signals = signals_open(SIGNALS_OF_TERMINAL, error)) >= 0) &&
           supervisor_open(&session->supervisor, &session->command, !session->dashboard, error);
}

static void describe_scope(char text[FACT_SIZE], const struct options *options)
{
    text_copy(text, FACT_SIZE, options->command ? "a command" : "");
    for (size_t i = 0; i < options->for_the_host_count; i++) {
        const struct given *given = &options->for_the_host[i];
        if (option_is_scope(given->spec))
            text_append(text, FACT_SIZE, "%s--%s %s", *text ? " " : "", given->spec->name,
                        given->text);
    }
    if (!*text)
        text_copy(text, FACT_SIZE, "all processes");
}

/* What a recording tells of the run, beside what the sampler knows. */
static bool describe_run(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    struct run_header *header = &session->feed.header;
    struct buffer line = {0};
    for (char **word = options->words; *word; word++)
        remote_add_word(&line, *word);
    bool room = !line.failed;
    text_copy(header->command_line, sizeof header->command_line,
              room && line.data ? line.data + 1 : "");
    buffer_free(&line);
    machine_info_read(&header->environment, &session->setup->machine, session->setup->proc);
    describe_scope(machine_info_add(&header->environment, "scope"), options);
    header->launched = options->command;
    header->idle = options->view.idle && !session->dashboard;
    return room || error_no_memory(error);
}

static bool start_sampler(struct session *session, struct error *error)
{
    struct options *options = session->options;
    struct sampler_options sampling = {
        .source = {"/proc", options->engine, options->program, &session->setup->machine,
                   &session->setup->events, &options->scope, options->view.grouping == GROUP_CPU,
                   options->strict, options->verb == VERB_SERVE ? HTTP_DESCRIPTORS : 0},
        .pace = session->pace,
        .iterations = options->iterations,
        .eager = session->dashboard && !options->iterations,
    };
    return feed_open_sampler(&session->feed, &sampling, error) &&
           (!(options->record || session->dashboard) || describe_run(session, error));
}

/* Text output looks back no further than the width of a table's history. */
static int64_t history_needed(const struct session *session)
{
    const struct options *options = session->options;
    enum { TABLE_INTERVALS = 16 };
    if (session->view.medium == MEDIUM_DASHBOARD)
        return options->history;
    return session->view.medium == MEDIUM_TABLE
               ? MIN(options->history, TABLE_INTERVALS * session->pace.interval)
               : 0;
}

static bool open_view(struct session *session, struct error *error)
{
    struct options *options = session->options;
    struct setup *setup = session->setup;
    enum medium medium = options->batch ? options->format->medium : MEDIUM_DATA;
    medium = session->dashboard ? MEDIUM_DASHBOARD : medium;
    if (!options_read_recording(options))
        return view_init(&session->view, &options->view, medium, &setup->registry, error);
    session->feed.follows = !options->view.totals && !options->to.kind;
    return playback_open(&session->feed, &session->view, medium, options->operands[0], options,
                         setup, error);
}

bool session_open(struct session *session, struct options *options, struct setup *setup,
                  struct error *error)
{
    struct feed *feed = &session->feed;
    choose_look(options);
    session->options = options;
    session->setup = setup;
    session->terminal_signals = -1;
    session->dashboard = !options->batch && can_draw(options);
    if (!open_view(session, error))
        return false;
    /* All names are resolved, and from here on PAPI is the sampler's. */
    preset_stop_papi();
    session->pace = (struct sampling_config){
        feed->reader ? feed->header.interval : options->interval, view_detail(&session->view)};
    if ((session->dashboard && !dashboard_check(error)) || !fork_command(session, error))
        return false;
    if (!take_signals(session, error) || (!feed->reader && !start_sampler(session, error)))
        return false;

    session->windowed = session->dashboard && feed->reader && !reader_is_stream(feed->reader);
    if (!model_init(&session->model, &feed->header.run, history_needed(session),
                    session->dashboard ? !session->windowed : options->view.totals))
        return error_no_memory(error);
    if (feed->reader && !session->dashboard)
        reader_carry_over(feed->reader, model_totals(&session->model));
    return warnings_give(session, error);
}

void session_header(const struct session *session, struct run_header *header)
{
    const struct ring *ring = &session->model.ring;
    const struct snapshot *oldest = ring_at(ring, ring->length - 1);
    bool recorded = session->feed.reader;
    *header = session->feed.header;
    header->user_events = session->options->view.user_events;
    header->interval = recorded ? header->interval : session->pace.interval;
    /* A history that has lost its start no longer has the whole of a command. */
    header->launched &= !oldest || (recorded ? oldest->number : ring_oldest(ring)) == 1;
}

bool session_drop_privilege(const struct session *session, bool makes_files, struct error *error)
{
    /* A folder may be a user's, a recording may have more files, and a command may change user. */
    return capabilities_keep(
        (makes_files ? CAPABILITY_BIT(CAP_DAC_OVERRIDE) : 0) |
            (session->options->verb == VERB_REPLAY ? CAPABILITY_BIT(CAP_DAC_READ_SEARCH) : 0) |
            (session->command.pid ? CAPABILITY_BIT(CAP_KILL) : 0),
        error);
}

/* Only the user's own end of the run ends the command: no failure of pmctop or of its reader. */
static int finish_command(struct session *session, int status)
{
    struct command *command = &session->command;
    bool ran = command->pid && command->gate < 0 && !command->unrunnable;
    session->supervisor.relays = true;
    command_finish(command, !session->failed && !session->unwanted);
    if (!session->failed || command->unrunnable)
        return command->status;
    if (ran)
        message("%s ended with status %d, but pmctop's output is incomplete", command->words[0],
                command->status);
    return status ? status : EXIT_PMCTOP_FAILED;
}

void session_exit_out_of_memory(struct session *session)
{
    supervisor_rescue(&session->supervisor);
    int status =
        status_report(&(struct error){ERROR_FAILED, "out of memory"}, session->options->command);
    session->failed = true;
    _exit(session->command.words ? finish_command(session, status) : status);
}

int session_close(struct session *session, int status)
{
    if (!session->command.words)
        supervisor_expect_exit(&session->supervisor, status);
    model_free(&session->model);
    feed_close(&session->feed);
    if (session->command.words)
        status = finish_command(session, status);
    supervisor_close(&session->supervisor);
    command_free(&session->command);
    file_close(&session->terminal_signals);
    return status;
}
