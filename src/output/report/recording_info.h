/* The parts of a report that say what was recorded, when, on which machine, and how. */
#pragma once

#include "analysis/recording_summary.h"
#include "output/report/page.h"

enum { PERIOD_TEXT_SIZE = 3 * CLOCK_TEXT_SIZE };

/* The parts that people get only on request. Scripts get all. */
enum { INFO_MACHINE = 1 << 0, INFO_COMMAND_LINE = 1 << 1 };

void recording_info_write(struct page *page, const char *name, const struct summary *summary,
                          unsigned parts);

/* "2026-12-25 04:00:00 to 04:10:00 CET". If the dates differ, the page's times get dates too. */
void recording_info_format_period(struct page *page, char text[PERIOD_TEXT_SIZE],
                                  struct period period);

/* A table of how two runs differ in their settings and machines. People get no empty table. */
void recording_info_compare(struct page *page, const char *heading, const struct run_header *before,
                            const struct run_header *after);
