/* Writes the dashboard's files on a worker thread, one at a time, since a disk can hang. */
#pragma once

#include "data/notice.h"
#include "util/slow_lookup.h"

/* The first member of each kind of job. Its `run` sets the result. */
struct save_job {
    struct slow_lookup head;
    char result[NOTICE_SIZE]; /* the message for the user */
};

/* All zeros is an idle saver. */
struct saver {
    struct lookup_pool *pool;
    struct save_job *job; /* NULL unless a save is under way */
};

/* Takes over the job. Returns the message to show meanwhile. */
const char *saver_start(struct saver *saver, struct save_job *job);

/* Returns true once, when a save has ended, and puts the message for the user in `result`. */
bool saver_take_result(struct saver *saver, char result[NOTICE_SIZE]);

/* Waits a few seconds for a save that is under way, and prints its result. */
void saver_close(struct saver *saver);
