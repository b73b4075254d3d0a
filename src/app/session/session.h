/* One run: a feed, the model and the view, for the dashboard or for batch output. */
#pragma once

#include "app/source/snapshot_source.h"
#include "app/setup.h"
#include "app/session/supervisor.h"

struct session {
    struct options *options;
    struct setup *setup;
    bool dashboard;
    bool windowed; /* that replays a file, of which it holds only a part */
    struct command command;
    struct supervisor supervisor;
    int terminal_signals; /* for the dashboard; else -1 */
    bool failed;          /* a message has told of a failure of pmctop's own */
    bool unwanted;        /* the reader of the output has gone */
    struct feed feed;
    struct sampling_config pace;
    struct model model;
    struct view view;
};

/*
 * Starts counting, or opens the recording. The command, if there is one, still waits. The session
 * must be all zeros. Close it after a failure too.
 */
bool session_open(struct session *session, struct options *options, struct setup *setup,
                  struct error *error);

/* Waits for the command, if there is one, and returns its exit status. Else returns `status`. */
int session_close(struct session *session, int status);

/*
 * Ends pmctop after catch_out_of_memory has failed. It restores the terminal and waits for the
 * command, but touches nothing that an allocation may have left half changed.
 */
_Noreturn void session_exit_out_of_memory(struct session *session);

/* The feed's origin, with all that a recording of it needs. */
void session_header(const struct session *session, struct run_header *header);

/* Once all is open, leaves the main thread only the capabilities that it may still need. */
bool session_drop_privilege(const struct session *session, bool makes_files, struct error *error);

/* batch.c and live.c: each releases the command, and returns when the run is over. */
bool batch_run(struct session *session, struct error *error);
bool live_run(struct session *session, struct error *error);
