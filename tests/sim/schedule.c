#include "schedule.h"

#include <string.h>

enum { GROUPS_MAX = 64, COUNTERS_MAX = 64 };

/* The groups of a CPU or of a task that are pinned, or those that are flexible. */
struct queue {
    const struct demand *groups[GROUPS_MAX + HELD_MAX];
    size_t length;
    size_t head;
};

/* The kernel schedules them in this order. */
enum { CPU_PINNED, TASK_PINNED, CPU_FLEXIBLE, TASK_FLEXIBLE, QUEUES };

struct pmu {
    uint64_t counters[COUNTERS_MAX + MEMBERS_MAX];
    size_t length;
};

/* The events with the fewest choices go first. Each takes a fixed counter if it can. */
bool schedule_fits(const uint64_t *counters, size_t length)
{
    uint64_t used = 0;
    for (int choices = 0, left = (int)length; left > 0; choices++) {
        for (size_t i = 0; i < length; i++) {
            if (__builtin_popcountll(counters[i]) != choices)
                continue;
            uint64_t unused = counters[i] & ~used;
            if (!unused)
                return false;
            if (unused >> FIRST_FIXED)
                unused = unused >> FIRST_FIXED << FIRST_FIXED;
            used |= unused & -unused;
            left--;
        }
    }
    return true;
}

static bool add_group(struct pmu *pmu, const struct demand *group)
{
    size_t length = group->length;
    memcpy(pmu->counters + pmu->length, group->counters, length * sizeof group->counters[0]);
    if (!schedule_fits(pmu->counters, pmu->length + length))
        return false;
    pmu->length += length;
    return true;
}

/*
 * Fills the PMU for one tick, and returns whether `ours` is on it. A flexible group that does not
 * fit ends the pass over its queue, and that queue then rotates by one.
 */
static bool run_tick(struct queue queues[QUEUES], const struct demand *ours)
{
    struct pmu pmu = {.length = 0};
    bool runs = false;
    for (struct queue *queue = queues; queue < queues + QUEUES; queue++) {
        for (size_t i = 0; i < queue->length; i++) {
            const struct demand *group = queue->groups[(queue->head + i) % queue->length];
            if (add_group(&pmu, group)) {
                runs |= group == ours;
            } else if (!group->pinned) {
                queue->head++;
                break;
            }
        }
    }
    return runs;
}

static void enqueue(struct queue queues[QUEUES], const struct demand *group, bool on_cpu)
{
    struct queue *queue = &queues[(group->pinned ? CPU_PINNED : CPU_FLEXIBLE) + !on_cpu];
    queue->groups[queue->length++] = group;
}

struct turns schedule_turns(const struct claim *claim, const struct task *task)
{
    const struct kind *kind = &machine()->kinds[claim->kind];
    const struct claim *claims[GROUPS_MAX];
    struct queue queues[QUEUES] = {0};
    for (size_t i = 0; i < kind->held_count; i++)
        enqueue(queues, &kind->held[i], true);
    /* A task meets the groups of the first CPU of each kind. */
    int cpu = task ? (int)claim->kind : claim->cpu;
    size_t length = claims_list(claim->kind, NULL, cpu, claims, GROUPS_MAX);
    for (size_t i = 0; i < length; i++)
        enqueue(queues, &claims[i]->demand, true);
    length = task ? claims_list(claim->kind, task, -1, claims, GROUPS_MAX) : 0;
    for (size_t i = 0; i < length; i++)
        enqueue(queues, &claims[i]->demand, false);

    /* In that many ticks, each queue that rotates comes round a whole number of times. */
    size_t ticks = 1;
    for (int flexible = CPU_FLEXIBLE; flexible < QUEUES; flexible++)
        ticks *= queues[flexible].length ? queues[flexible].length : 1;
    bool at_first = run_tick(queues, &claim->demand);
    size_t turns = at_first;
    for (size_t tick = 1; tick < ticks; tick++)
        turns += run_tick(queues, &claim->demand);
    return (struct turns){at_first, (double)turns / (double)ticks};
}
