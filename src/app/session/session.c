#include "app/session/session.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "app/message.h"
#include "app/session/warnings.h"
#include "app/shell_quote.h"
#include "app/source/live_source.h"
#include "app/source/recording_source.h"
#include "app/source/recording_view.h"
#include "app/source/ssh_source.h"
#include "event/papi_presets.h"
#include "tui/dashboard.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

static bool choose_output(struct session *session, enum medium *medium, struct error *error)
{
    struct options *options = session->options;
    const char *no_color = getenv("NO_COLOR");
    bool terminal = !options->output && isatty(STDOUT_FILENO);
    options->view.is_recorded = options->record != NULL;
    if (options->command->run_dashboard) {
        options->batch |= !terminal;
        session->dashboard = !options->batch;
    }
    *medium = session->dashboard ? MEDIUM_DASHBOARD
              : options->batch   ? options->format->medium
                                 : MEDIUM_DATA;
    if (!view_defaults_apply(&session->defaults, options, session->setup, *medium, error))
        return false;
    options->view.color = options->color == COLOR_ALWAYS ||
                          (options->color == COLOR_AUTO && terminal && !(no_color && *no_color));
    return true;
}

/* The view of a recording needs the recorded events, so a recorded source opens here too. */
static bool open_view(struct session *session, enum medium medium, struct error *error)
{
    struct options *options = session->options;
    struct setup *setup = session->setup;
    if (!options_read_recording(options))
        return view_init(&session->view, &options->view, medium, &setup->registry, error);
    session->source = options->host
                          ? ssh_source_open(options, setup, session->dashboard, error)
                          : recording_source_open(options->operands[0], options, false, error);
    return session->source &&
           recording_view_init(&session->view, medium, session->source, options, setup, error);
}

static bool fork_workload(struct session *session, struct error *error)
{
    struct options *options = session->options;
    enum workload_stdio stdio = WORKLOAD_CAPTURED;
    bool uses_stdout = (options->batch && !options->output) || options_record_to_stdout(options);
    if (!session->dashboard)
        stdio = uses_stdout ? WORKLOAD_TO_STDERR : WORKLOAD_INHERITS;
    if (options->workload && !workload_fork(&session->workload, options->workload, stdio, error))
        return false;
    options->scope.command = session->workload.pid;
    options->scope.orphans = &session->workload.orphans;
    return true;
}

/* Without a dashboard, the workload decides what a signal means, and is counted until it ends. */
static bool take_signals(struct session *session, struct error *error)
{
    return (!session->dashboard ||
            (session->terminal_signals = signals_open(SIGNALS_OF_TERMINAL, error)) >= 0) &&
           signal_thread_open(&session->signal_thread, &session->workload, !session->dashboard,
                              error);
}

static void describe_scope(char text[FACT_SIZE], const struct options *options)
{
    text_copy(text, FACT_SIZE, options->workload ? SCOPE_OF_COMMAND : "");
    for (size_t i = 0; i < options->remote_option_count; i++) {
        const struct option_spec *spec = &option_table[options->remote_options[i].id];
        if (spec->flags & SCOPE_OPTION)
            text_append(text, FACT_SIZE, "%s--%s %s", *text ? " " : "", spec->name,
                        options->remote_options[i].value);
    }
    if (!*text)
        text_copy(text, FACT_SIZE, SCOPE_OF_ALL);
}

/* Adds the parts of the run header that a recording needs and that the sampler does not know. */
static void describe_run(struct session *session)
{
    const struct options *options = session->options;
    struct run_header *header = &session->source->header;
    shell_quote_words(header->command_line, sizeof header->command_line, options->argv);
    machine_info_read(&header->machine, &session->setup->machine, session->setup->proc);
    describe_scope(machine_info_add(&header->machine, "scope"), options);
    if (options->workload)
        text_copy(machine_info_add(&header->machine, "command"), FACT_SIZE, options->workload[0]);
    header->launched = options->workload;
    header->idle = options->view.idle && !session->dashboard;
}

static bool open_live_source(struct session *session, struct error *error)
{
    struct options *options = session->options;
    struct sampler_options sampler = {
        {"/proc", options->engine, options->argv[0] ? options->argv[0] : "pmctop",
         &session->setup->machine, &session->setup->events, &options->scope,
         options->view.grouping == GROUP_CPU, options->strict, options->command->spare_fds,
         session->setup->program_rules},
        session->sampling,
        .iterations = options->iterations,
        .interactive = session->dashboard && !options->iterations,
    };
    session->source = live_source_open(&sampler, error);
    if (session->source && (options->record || session->dashboard))
        describe_run(session);
    return session->source != NULL;
}

/* A table needs only the intervals that fit its history column, and JSON and CSV need none. */
static int64_t history_needed(const struct session *session)
{
    const struct options *options = session->options;
    enum { TABLE_INTERVALS = 16 };
    if (session->view.medium == MEDIUM_DASHBOARD)
        return options->history;
    return session->view.medium == MEDIUM_TABLE
               ? MIN(options->history, TABLE_INTERVALS * session->sampling.interval)
               : 0;
}

static bool open_session(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    enum medium medium;
    if (!choose_output(session, &medium, error) || !open_view(session, medium, error))
        return false;
    if (options->format->write_profile && view_filter_needs(&session->view).compares)
        return error_usage(error, "--filter: --format %s has no columns to compare",
                           options->format->name);
    /* All names are resolved, and from here on only the sampler's thread may use PAPI. */
    papi_library_stop();
    session->sampling = (struct sampling_config){session->source ? session->source->header.interval
                                                                 : options->interval,
                                                 view_detail(&session->view)};
    if ((session->dashboard && !dashboard_check(error)) || !fork_workload(session, error) ||
        !take_signals(session, error) || (!session->source && !open_live_source(session, error)))
        return false;

    struct snapshot_source *source = session->source;
    debug_log("source: %s, counted by the %s engine", source->name, source->header.run.engine);
    session->windowed = session->dashboard && source->reader && !reader_is_stream(source->reader);
    model_init(&session->model, &source->header.run, history_needed(session),
               session->dashboard ? !session->windowed : options->view.totals);
    struct totals *totals = session->model.totals;
    if (totals && !session->dashboard)
        totals->profiles.max_bytes = PROFILE_SUM_BATCH_BYTES;
    else if (totals && !session->workload.argv && (!source->reader || options->host))
        totals->exited_max = TOTALS_EXITED_MAX_WITHOUT_END;
    view_defaults_finish(&session->defaults, options, &source->header.run, &session->view);
    if (source->reader && (!session->dashboard || options->host))
        reader_carry_over(source->reader, model_totals(&session->model));
    return warnings_give_at_start(options, session->setup, &session->view, source, error);
}

/*
 * Waits for the workload, if there is one, and returns the exit status of pmctop. Only the user
 * ends a workload: a failure of pmctop, or of the reader of the output, leaves it running.
 */
static int finish_workload(struct session *session, int status)
{
    struct workload *workload = &session->workload;
    if (!workload->argv)
        return status;
    bool ran = workload->pid && workload->exec_socket < 0 && !workload->exec_failed;
    session->signal_thread.forwards_signals = true;
    workload_finish(workload, !session->failed && !session->output_closed);
    if (!session->failed || workload->exec_failed)
        return workload->status;
    if (ran)
        message("%s ended with status %d, but pmctop's output is incomplete", workload->argv[0],
                workload->status);
    return status ? status : EXIT_PMCTOP_FAILED;
}

struct session_call {
    struct session *session;
    int status;
};

static void open_run_and_close(void *context)
{
    struct session_call *call = context;
    struct session *session = call->session;
    const struct command *command = session->options->command;
    struct error error;
    bool ok = open_session(session, &error) &&
              (session->dashboard ? command->run_dashboard : command->run)(session, &error);
    /* The error is printed first, because closing may have to wait for the workload. */
    int status = ok ? EXIT_SUCCESS : exit_status_report(&error, session->options->workload);
    session->failed |= !ok;
    if (!session->workload.argv)
        signal_thread_expect_exit(&session->signal_thread, status);
    model_free(&session->model);
    snapshot_source_close(session->source);
    saved_view_free(&session->defaults.saved);
    call->status = finish_workload(session, status);
    signal_thread_close(&session->signal_thread);
    workload_free(&session->workload);
    file_close(&session->terminal_signals);
}

int session_run(struct options *options, struct setup *setup)
{
    struct session *session = xcalloc(1, sizeof *session);
    struct session_call call = {.session = session};
    session->options = options;
    session->setup = setup;
    session->terminal_signals = -1;
    if (!catch_out_of_memory(open_run_and_close, &call)) {
        /* The model and the source may be half changed, so pmctop exits without freeing them. */
        signal_thread_restore_terminal(&session->signal_thread);
        session->failed = true;
        int status = exit_status_report_no_memory(options->workload);
        _exit(exit_status_log(finish_workload(session, status)));
    }
    free(session);
    return call.status;
}

void session_header(const struct session *session, struct run_header *header)
{
    const struct ring *ring = &session->model.ring;
    const struct snapshot *oldest = ring_at(ring, ring->length - 1);
    bool recorded = session->source->reader;
    *header = session->source->header;
    header->user_events = session->options->view.user_events;
    header->interval = recorded ? header->interval : session->sampling.interval;
    /* A history that has lost its start no longer covers the whole workload. */
    header->launched &= !oldest || (recorded ? oldest->number : ring_oldest(ring)) == 1;
}

bool session_drop_privilege(const struct session *session, bool makes_files, struct error *error)
{
    /*
     * A new file may go into another user's folder, a rotated recording has more files to open,
     * and a workload may change its user before pmctop has to signal it.
     */
    bool reads_files = command_reads_recording(session->options->command);
    return capabilities_keep((makes_files ? CAPABILITY_BIT(CAP_DAC_OVERRIDE) : 0) |
                                 (reads_files ? CAPABILITY_BIT(CAP_DAC_READ_SEARCH) : 0) |
                                 (session->workload.pid ? CAPABILITY_BIT(CAP_KILL) : 0),
                             error);
}

bool session_open_recorder(const struct session *session, struct recorder *recorder,
                           struct error *error)
{
    const struct options *options = session->options;
    struct run_header header;
    if (!options->record)
        return true;
    session_header(session, &header);
    recorder->stop_fd = session->signal_thread.stop_fd;
    return recorder_open(recorder, options->record, &options->writer, &header, error);
}

bool session_begin_recording(const struct session *session, struct recorder *recorder,
                             int64_t start, struct error *error)
{
    const struct options *options = session->options;
    if (!recorder_begin(recorder, start, error))
        return false;
    if (recorder->to_file && !options->batch && !options->workload && !options->iterations &&
        isatty(STDERR_FILENO))
        message("recording to %s; Ctrl-C ends it", options->record);
    return true;
}

bool session_wait(struct session *session, struct pollfd *extra, int timeout_ms,
                  struct error *error)
{
    enum { WAKE_MS = 250, LAST_SNAPSHOT_SECONDS = 10 };
    struct pollfd waits[] = {*extra,
                             {session->stop_time ? -1 : session->signal_thread.stop_fd, POLLIN, 0},
                             {session->source->fd, POLLIN, 0}};
    /* As an unsigned number, -1 is the longest timeout. */
    unsigned timeout = MIN((unsigned)timeout_ms, (unsigned)session->source->timeout_ms);
    /* The last snapshot can take a while. Waking up shows the watchdog that nothing is stuck. */
    if (session->stop_time &&
        clock_read(CLOCK_MONOTONIC) - session->stop_time < LAST_SNAPSHOT_SECONDS * SECOND)
        timeout = MIN(timeout, (unsigned)WAKE_MS);
    if (poll(waits, COUNT_OF(waits), (int)timeout) < 0 && errno != EINTR)
        return error_system(error, "cannot wait for the next interval");
    extra->revents = waits[0].revents;
    if (!waits[1].revents)
        return true;
    session->stop_time = clock_read(CLOCK_MONOTONIC);
    /* A workload has exited by now, so its last interval is already on the way. */
    if (!session->workload.pid)
        snapshot_source_finish(session->source);
    return true;
}

bool session_ends_now(const struct session *session)
{
    return session->stop_time && !session->workload.pid && !session->options->view.totals &&
           !session->options->record;
}

/* A stream cannot be searched for profiles beforehand, so its first interval decides. */
static bool lacks_profiles(const struct session *session, const struct snapshot *snapshot)
{
    struct reader *reader = session->source->reader;
    return snapshot && !snapshot->profile && session->model.ring.length == 0 && reader &&
           reader_is_stream(reader) && grouping_is_functions(session->options->view.grouping);
}

bool session_take_snapshot(struct session *session, struct snapshot **snapshot, struct error *error)
{
    if (!snapshot_source_take(session->source, snapshot, error))
        return false;
    if (*snapshot) {
        warnings_give_new(&session->source->header.run, *snapshot, &session->warnings_given,
                          message_if_writable);
        (*snapshot)->interrupted |= session->signal_thread.signalled;
    }
    if (lacks_profiles(session, *snapshot))
        recording_view_fail_without_profiles(session->source, error);
    else if (snapshot_source_report_gaps(session->source, *snapshot, error))
        return true;
    snapshot_release(*snapshot);
    return false;
}
