/*
 * Chooses the period for an event that the kernel counts in software, such as page faults.
 *
 * The kernel's own way to keep to a frequency fails for these. It sets the period by the rate
 * within a burst, and reports that period before its events have happened. A program that faults in
 * bursts then gets a few samples with many times the true weight. So the period is fixed, which
 * makes each weight true, and changes only when the average rate calls for it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* This many samples on a CPU may come at once, so that a short burst is sampled closely. */
enum { BURST_SAMPLES = 256 };

struct sampling_period {
    uint64_t events; /* between two samples */
    uint64_t least;
    unsigned frequency;
    int64_t since;
    uint64_t samples; /* since then */
};

/* Starts at the period `least`, and never goes below it. */
struct sampling_period sampling_period_start(uint64_t least, unsigned frequency, int64_t now);

/* Takes the new samples of the busiest CPU. Returns whether the period has changed. */
bool sampling_period_review(struct sampling_period *period, uint64_t samples, int64_t now);
