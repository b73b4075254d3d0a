/* One run that follows snapshots: their source, the model, the view and the signals. */
#pragma once

#include <poll.h>

#include "app/record/recorder.h"
#include "app/session/signal_thread.h"
#include "app/session/view_defaults.h"
#include "app/source/snapshot_source.h"

struct session {
    struct options *options;
    struct setup *setup;
    bool dashboard;
    bool windowed; /* the dashboard replays a file, and holds only a window of the file */
    struct workload workload;
    struct signal_thread signal_thread;
    int terminal_signals; /* a signalfd for the dashboard; otherwise -1 */
    struct snapshot_source *source;
    struct sampling_config sampling;
    struct model model;
    struct view_defaults defaults;
    struct view view;

    unsigned warnings_given; /* a bit for each enum warning */
    int64_t stop_time;       /* when a signal ended the run, on the monotonic clock; otherwise 0 */
    bool failed;             /* a message has reported a failure of pmctop's own */
    bool output_closed;      /* the reader of the output has gone */
};

/*
 * Opens the source, calls the command's `run` or `run_dashboard`, and returns the exit status. The
 * workload, if there is one, waits until that function starts it.
 */
int session_run(struct options *options, struct setup *setup);

/* Gives the source's run header, completed for a new recording. */
void session_header(const struct session *session, struct run_header *header);

/* Once all files are open, leaves the main thread only the capabilities that it may still need. */
bool session_drop_privilege(const struct session *session, bool makes_files, struct error *error);

/* The remaining functions are the steps of a loop without a dashboard. */

/* Like recorder_open and recorder_begin, for the recording that the options ask for, if any. */
bool session_open_recorder(const struct session *session, struct recorder *recorder,
                           struct error *error);
bool session_begin_recording(const struct session *session, struct recorder *recorder,
                             int64_t start, struct error *error);

/* Waits for the source, for a signal that ends the run, or for the caller's `extra` or timeout. */
bool session_wait(struct session *session, struct pollfd *extra, int timeout_ms,
                  struct error *error);

/* Whether a signal has ended the run, and nothing needs the interval that is under way. */
bool session_ends_now(const struct session *session);

/* Takes a snapshot, or NULL if none is ready, and prints any new warnings. */
bool session_take_snapshot(struct session *session, struct snapshot **snapshot,
                           struct error *error);
