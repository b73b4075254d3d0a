/* What stands between this user and counters, found by trying; each with its fix. */
#pragma once

#include "collect/permission_fixes.h"

enum { FINDINGS_MAX = 12 };

struct finding {
    const char *topic;
    bool ok;
    bool harmless; /* it is not ok, but the engine that pmctop would use does not need it */
    char text[2 * NOTICE_SIZE];
    struct fix fix; /* its command is empty if there is none */
};

struct diagnosis {
    size_t length;
    struct finding findings[FINDINGS_MAX];
};

/* What trying the engines has shown. */
struct working_engines {
    bool bpf;
    bool papi;
    bool perf;
};

/* It leaves PAPI stopped. */
void diagnosis_run(struct diagnosis *diagnosis, const struct pmu_support *machine,
                   struct procfs *proc, struct working_engines working);
