/* What a run without a dashboard does with profiles: it warns of their flaws, and exports them. */
#pragma once

#include "app/session/session.h"

/* The warnings that have been given. All zeros is none. */
struct profile_warnings {
    size_t length;
    uint64_t hashes[16];
};

/* Prints what the snapshot's profile lacks, unless that was said before or is of no interest. */
void profile_output_warn(struct profile_warnings *given, const struct session *session,
                         const struct snapshot *snapshot);

/* Writes the profile of the totals, for the tasks that match the filter, in the chosen format. */
bool profile_output_export(struct buffer *out, const struct session *session, struct error *error);
