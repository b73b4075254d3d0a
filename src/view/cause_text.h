/* The words for the cause of a slowdown, which the dashboard and the report share. */
#pragma once

#include "analysis/suspects.h"

/* "neighbour", "quota", "I/O" */
const char *cause_words(enum cause_kind kind);

/* "measured" or "correlated" */
const char *cause_evidence(const struct cause *cause);

/* What the cause did to the target, to go before "for 80% of its busy time". NULL if it has no
 * share. */
const char *cause_effect(enum cause_kind kind);

/* "12%", "0.4%" or "~12%" */
void format_share(char *text, size_t size, struct value share);
