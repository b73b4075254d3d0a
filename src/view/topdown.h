/*
 * Top-down analysis: what became of a task's pipeline slots, and which loss limits the task. The
 * columns `topdown` and `bottleneck` show it.
 */
#pragma once

#include "metric/metric.h"

/* In the order of the bar. SHARE_MEMORY is a part of SHARE_BACKEND, and the other four make 100. */
enum share {
    SHARE_FRONTEND,
    SHARE_SPECULATION,
    SHARE_MEMORY,
    SHARE_BACKEND,
    SHARE_RETIRING,
    SHARES
};

enum { TOPDOWN_BAR_MAX = 50, TOPDOWN_SENTENCE_SIZE = 200 };

/* The formula of a share, such as "retiring_percent", and the event that counts its slots. */
const char *topdown_formula_name(enum share share);
const char *topdown_event_name(enum share share);

/* Where a row's counts have each kind of slot. */
struct topdown_inputs {
    uint8_t events[SHARES];
    bool has_memory;          /* without it, events[SHARE_MEMORY] is not set */
    double bad_above[SHARES]; /* a loss up to this percentage is usual */
};

struct topdown {
    unsigned quality;      /* of all shares but that of memory */
    double shares[SHARES]; /* in percent */
    unsigned memory_quality;
    enum share bottleneck; /* the largest loss, or SHARE_RETIRING if every loss is usual */
};

struct topdown topdown_compute(const struct topdown_inputs *inputs, const struct count *counts);

/* "frontend", "speculation", "memory", "backend" or "none" */
const char *topdown_word(enum share bottleneck);

/* Shares out the cells of a bar. Those of SHARE_BACKEND are the ones that memory does not take. */
void topdown_bar(const struct topdown *topdown, int width, int cells[SHARES]);

/* The letter that fills a share's part of the bar. */
char topdown_letter(enum share share);

/* Says what limits the task, and what to look at next. The shares must be known. */
void topdown_sentence(char text[TOPDOWN_SENTENCE_SIZE], const struct topdown *topdown);
