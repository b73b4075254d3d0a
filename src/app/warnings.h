/* What a run lacks, said once at its start. */
#pragma once

#include "app/session.h"

/* Under --strict, a lack is a failure. The dashboard shows them itself, so it gets no messages. */
bool warnings_give(const struct session *session, struct error *error);
