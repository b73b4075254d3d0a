/* Saves the dashboard's history in a new file of the working folder, while the keys go on. */
#pragma once

#include "model/history_ring.h"
#include "store/run_header.h"

/* All zeros is one that has saved nothing. */
struct saver {
    struct lookup_pool *pool;
    struct saving *saving; /* NULL unless one is under way */
};

/* Returns what to tell the user meanwhile. */
const char *saver_start(struct saver *saver, const struct ring *ring,
                        const struct run_header *header);

/* Once the save under way has ended, returns true, and `told` says what came of it. */
bool saver_take_result(struct saver *saver, char told[NOTICE_SIZE]);

/* Gives a save that is under way a few seconds, and prints what came of it. */
void saver_close(struct saver *saver);
