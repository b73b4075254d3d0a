/* Turns a process's account into rows at the end of an interval. */
#pragma once

#include "collect/task/process.h"

/* Adds the rows of a counted process to the sample, and starts its next interval. */
void settle_process(struct ledger *ledger, struct process *process, struct sample *sample);
