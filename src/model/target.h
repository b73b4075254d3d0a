/* What a row stands for, so that it can be followed through time and opened. */
#pragma once

#include "data/grouping.h"
#include "model/model.h"

/* All zeros is everything that is counted. */
struct subject {
    struct task *task; /* that of a row in this grouping */
    enum grouping grouping;
    bool subtree; /* a process together with its descendants */
};

/* Whether the row of a process, a part or a thread belongs to it. */
bool subject_has(const struct subject *subject, const struct row *row);

/* What a subject did in one sample. */
struct work {
    bool found; /* the sample has a row of it */
    struct cpu_mask cpus;
    struct memory memory; /* of a task itself */
    struct count counts[EVENTS_MAX];
};

void subject_work(const struct subject *subject, const struct run *run, const struct sample *sample,
                  struct work *work);

/* The same for a sum, given the sealed sums of that sample by its grouping. */
void subject_work_in(const struct subject *subject, const struct run *run,
                     const struct sample *sample, const struct rows *sums, struct work *work);

enum stage { STAGE_UNBORN, STAGE_ALIVE, STAGE_EXITED };

/* How a task stands at the newest sample. What is no task is always alive. */
struct life {
    enum stage stage;
    const struct row *last; /* its newest row in the ring, or NULL */
    size_t age;             /* of that row's sample, or of its exit; SIZE_MAX if that is older */
};

struct life subject_life(const struct subject *subject, const struct model *model);
