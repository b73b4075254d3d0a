/* Saves the dashboard's history as a recording in the working folder, on a worker thread. */
#pragma once

#include "model/history_ring.h"
#include "store/run_header.h"

/* All zeros is an idle saver. */
struct history_saver {
    struct lookup_pool *pool;
    struct save_job *job; /* NULL unless a save is under way */
};

/* Returns the message to show while the save is under way. */
const char *history_saver_start(struct history_saver *saver, const struct ring *ring,
                                const struct run_header *header);

/* Returns true once, when a save has ended, and puts the message for the user in `result`. */
bool history_saver_take_result(struct history_saver *saver, char result[NOTICE_SIZE]);

/* Waits a few seconds for a save that is under way, and prints its result. */
void history_saver_close(struct history_saver *saver);
