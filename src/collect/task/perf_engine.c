#include "collect/task/perf_engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/file.h"

struct counter {
    /* A descriptor for each slot and kind of core, or -1. Software slots use the first kind. */
    int *fds;
    bool last_read_failed; /* so the next read covers more than its own span */
    bool pinned;           /* the plan has one hardware group, which is pinned */
    struct reading last[];
};

static size_t fd_count(const struct engine *engine)
{
    return engine->plan.slot_count * pmu_support_kinds(&engine->machine);
}

static bool start(struct engine *engine, struct procfs *proc, struct error *error)
{
    (void)proc;
    (void)error;
    const struct plan *plan = &engine->plan;
    engine->descriptors =
        plan->slot_count + plan->hardware_slots * (pmu_support_kinds(&engine->machine) - 1);
    engine->capacity = SIZE_MAX;
    engine->follows_threads = engine->machine.follows_threads;
    return true;
}

static void detach(struct engine *engine, struct counter *counter)
{
    for (size_t i = fd_count(engine); i > 0; i--)
        file_close(&counter->fds[i - 1]);
    free(counter);
}

static bool open_groups(const struct engine *engine, struct perf_target target, int *fds)
{
    const struct plan *plan = &engine->plan;
    size_t first = target.flags & PERF_SOFTWARE_ONLY ? plan->hardware_slots : 0;
    for (size_t length; first < plan->slot_count; first += length) {
        bool hardware = first < plan->hardware_slots;
        length = plan_group_length(plan, first);
        if (!hardware)
            target.flags &= ~(unsigned)PERF_PINNED;
        for (size_t kind = 0; kind < (hardware ? pmu_support_kinds(&engine->machine) : 1); kind++) {
            target.pmu = hardware ? pmu_support_pmu(&engine->machine, kind) : 0;
            if (!perf_event_open_group(&plan->slots[first], length, &target,
                                       &fds[kind * plan->slot_count + first]))
                return false;
        }
    }
    return true;
}

static struct counter *attach(struct engine *engine, pid_t tid, unsigned flags)
{
    size_t slots = engine->plan.slot_count;
    struct counter *counter = xcalloc(1, sizeof *counter + slots * sizeof counter->last[0] +
                                             fd_count(engine) * sizeof(int));
    counter->fds = (int *)&counter->last[slots];
    counter->pinned = flags & PERF_PINNED;
    memset(counter->fds, -1, fd_count(engine) * sizeof(int));

    struct perf_target target = {tid, flags | pmu_support_flags(&engine->machine), .pmu = 0};
    if (open_groups(engine, target, counter->fds))
        return counter;
    int cause = errno;
    detach(engine, counter);
    errno = cause;
    return NULL;
}

/* Returns false if the group is open, but cannot be read. */
static bool read_group(const struct engine *engine, struct counter *counter, size_t first,
                       size_t length, struct count *slots)
{
    struct reading now[SLOTS_MAX];
    memset(now, 0, length * sizeof now[0]);
    for (size_t i = 0; i < length; i++)
        slots[first + i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
    if (counter->fds[first] < 0)
        return true;
    for (size_t kind = 0; kind < pmu_support_kinds(&engine->machine); kind++) {
        int leader = counter->fds[kind * engine->plan.slot_count + first];
        if (leader >= 0 && !perf_event_add_group(leader, length, now))
            return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (!counter->last_read_failed)
            slots[first + i] = reading_between(&counter->last[first + i], &now[i]);
        counter->last[first + i] = now[i];
    }
    return true;
}

static void read_groups(struct engine *engine, struct counter *counter, struct count *slots)
{
    bool failed = false;
    for (size_t first = 0, length; first < engine->plan.slot_count; first += length) {
        length = plan_group_length(&engine->plan, first);
        failed |= !read_group(engine, counter, first, length, slots);
    }
    counter->last_read_failed = failed;
}

/*
 * The kernel turns off a pinned group that finds the PMU full. If that is an inherited copy, the
 * only sign is that the group's time falls behind that of the software group. The software group is
 * read before and after the other, so that the time between the reads cannot look like such a loss.
 * Before Linux 6.2 the two groups are timed apart at each context switch, hence the margin.
 */
static void read_pinned(struct engine *engine, struct counter *counter, struct count *slots)
{
    const struct plan *plan = &engine->plan;
    size_t software = plan->hardware_slots;
    struct reading now[SLOTS_MAX] = {0};
    perf_event_add_group(counter->fds[software], plan->slot_count - software, now);
    uint64_t due = now[0].enabled - MIN(now[0].enabled, counter->last[software].enabled);
    uint64_t before = counter->last[0].enabled;
    read_groups(engine, counter, slots);
    if (counter->last[0].enabled - before >= due - due / 100)
        return;
    counts_mark_partial(slots, plan->hardware_slots);
    for (size_t kind = 0; kind < pmu_support_kinds(&engine->machine); kind++)
        perf_event_enable(counter->fds[kind * plan->slot_count]);
}

static void read_counter(struct engine *engine, struct counter *counter, struct count *slots)
{
    (counter->pinned ? read_pinned : read_groups)(engine, counter, slots);
}

const struct engine_ops perf_engine = {
    .name = "perf",
    .start = start,
    .attach = attach,
    .read = read_counter,
    .detach = detach,
};
