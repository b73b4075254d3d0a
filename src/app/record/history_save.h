/* The job of the w key, which saves the history as a recording in the working folder. */
#pragma once

#include "app/record/saver.h"
#include "model/history_ring.h"
#include "store/run_header.h"

/* The ring must not be empty. */
struct save_job *history_save_new(const struct ring *ring, const struct run_header *header);
