/* The checks of `pmctop doctor`. Each looks for one obstacle to counting, and gives its fix. */
#pragma once

#include "collect/permission_fixes.h"

enum { FINDINGS_MAX = 16 };

struct finding {
    const char *topic;
    bool ok;
    bool harmless; /* the check failed, but the engine that pmctop would use is unaffected */
    char text[2 * NOTICE_SIZE];
    struct fix fix; /* its command is empty if there is none */
};

struct check_results {
    size_t length;
    struct finding findings[FINDINGS_MAX];
};

/* Which engines started when doctor tried them. */
struct working_engines {
    bool bpf;
    bool papi;
    bool perf;
};

/* Runs every check that applies to this machine. Leaves PAPI stopped. */
void checks_run(struct check_results *results, const struct pmu_support *support,
                struct procfs *proc, struct working_engines working);
