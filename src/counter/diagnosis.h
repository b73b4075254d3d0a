/* What stands between this user and counters, found by trying; each with its fix. */
#pragma once

#include "counter/machine.h"

enum { FINDINGS_MAX = 12 };

struct finding {
    const char *topic;
    bool ok;
    char text[2 * NOTICE_SIZE];
    char fix[2 * NOTICE_SIZE]; /* a command; empty if there is none */
    const char *exposes;       /* what the fix gives away, or NULL */
};

struct diagnosis {
    size_t length;
    struct finding findings[FINDINGS_MAX];
};

/* It leaves PAPI stopped. */
void diagnosis_run(struct diagnosis *diagnosis, const struct machine *machine, struct procfs *proc);
