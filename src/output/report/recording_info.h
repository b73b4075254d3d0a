/* The parts of a report that say what was recorded, when, on which machine, and how. */
#pragma once

#include "analysis/recording_summary.h"
#include "output/report/page.h"

/* If `brief`, people do not get the engine and the facts about the machine. */
void recording_info_write(struct page *page, const char *name, const struct summary *summary,
                          bool brief);

/* A table of how two runs differ in their settings and machines. People get no empty table. */
void recording_info_compare(struct page *page, const char *heading, const struct run_header *before,
                            const struct run_header *after);
