/* The report's table of slowdowns, with their causes. */
#pragma once

#include "analysis/recording_analysis.h"
#include "output/report/page.h"

enum { CAUSE_TEXT_SIZE = 2 * NOTICE_SIZE };

/* The longest slowdowns of the analysis's rows, and the functions that gained in them. */
void slowdowns_write(struct page *page, const struct analysis *analysis);

/* A row of that table, and the `cause` that scripts get in such a row. */
void slowdown_write_row(struct page *page, const struct slowdown_entry *slowdown);
void slowdown_write_cause(struct page *page, const struct slowdown_entry *slowdown);

/* "neighbour (measured): xz (4121) took 58%" */
void slowdown_format_cause(char text[CAUSE_TEXT_SIZE], const struct slowdown_entry *slowdown);
