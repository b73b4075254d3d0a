/*
 * The events of all runs of a recording. A name can stand for one event in one run and for another
 * in the next, so events are matched by what they count, and never by their names alone.
 */
#pragma once

#include "data/run_info.h"

/* The index in `run` of an event that counts the same as `wanted`, or -1. */
int recorded_events_find(const struct run *run, const struct run_event *wanted);

/*
 * Adds those events of a run that `all` lacks, as far as there is room. If an event's name is
 * taken by an unlike one, it gets a number: x becomes x_2.
 */
void recorded_events_merge(struct run *all, const struct run *run);
