/*
 * Merges the events of all runs of a recording. One name can stand for different events in
 * different runs, so events are matched by what they count, and never by their names alone.
 */
#pragma once

#include "data/run_info.h"

/* The index in `run` of an event that counts the same as `wanted`, or -1. */
int recorded_events_find(const struct run *run, const struct run_event *wanted);

/*
 * Adds to `all` each event of `run` that it lacks, up to EVENTS_MAX. If a different event already
 * has the name, the new event gets a number: x becomes x_2.
 */
void recorded_events_merge(struct run *all, const struct run *run);
