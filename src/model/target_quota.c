#include "model/target_quota.h"

#include <stdlib.h>

#include "util/alloc.h"

struct quota_use {
    bool applies;
    uint64_t throttled;
};

static void note_use(const struct quotas *quotas, pid_t pid, struct quota_use *uses)
{
    const struct quota_member *member = quotas_find(quotas, pid);
    if (member) {
        uses[member->quota].applies = true;
        uses[member->quota].throttled += member->throttled;
    }
}

const struct quota *target_quota(const struct target *target, const struct snapshot *snapshot)
{
    const struct quotas *quotas = &snapshot->quotas;
    if (quotas->length == 0)
        return NULL;
    struct quota_use *uses = xcalloc(quotas->length, sizeof *uses);
    size_t cursor = 0;
    struct row_buffer buffer;
    bool ran = false;
    for (const struct row *row;
         (row = snapshot_next_row(snapshot, target->grouping, &cursor, &buffer));) {
        if (target_has(target, row)) {
            note_use(quotas, row->entity->pid, uses);
            ran = true;
        }
    }
    if (!ran && target->entity && entity_is_task(target->entity))
        note_use(quotas, target->entity->pid, uses);

    const struct quota *best = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < quotas->length; i++) {
        const struct quota *quota = &quotas->items[i];
        bool tighter = !best || quota_cpus(quota) < quota_cpus(best);
        if (uses[i].applies &&
            (uses[i].throttled > most || (uses[i].throttled == most && tighter))) {
            best = quota;
            most = uses[i].throttled;
        }
    }
    free(uses);
    return best;
}
