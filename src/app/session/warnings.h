/* What a run lacks, said once: at its start, or when it first shows. */
#pragma once

#include "app/session/session.h"

/* Under --strict, a lack is a failure. The dashboard shows them itself, so it gets no messages. */
bool warnings_give(const struct session *session, struct error *error);

/* Tells of a snapshot's warnings, but for those in `*told`, and adds them there. */
void warnings_give_new(const struct run *run, const struct snapshot *snapshot, unsigned *told);
