/* The main thread's loop that feeds snapshots and keys to the dashboard. */
#pragma once

#include "app/session/session.h"

/* Starts the workload, if there is one, and returns when the run is over. */
bool dashboard_loop_run(struct session *session, struct error *error);
