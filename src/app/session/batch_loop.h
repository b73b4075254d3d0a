/* The main thread's loop that prints each snapshot as text, records the snapshot, or does both. */
#pragma once

#include "app/session/session.h"

/* Starts the workload, if there is one, and returns when the run is over. */
bool batch_loop_run(struct session *session, struct error *error);
