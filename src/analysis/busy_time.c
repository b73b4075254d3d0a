#include "analysis/busy_time.h"

#include <math.h>

struct busy_time_events busy_time_events_of(const struct run *run)
{
    return (struct busy_time_events){
        run_find_time_part(run, "wait_time"), run_find_time_part(run, "throttled_time"),
        run_find_time_part(run, "io_wait_time"), run_find_time_part(run, "irq_time")};
}

/*
 * The share of a state in the time of some CPUs, or 0 if the load is not known. Interrupts also
 * come while a CPU is idle, but a CPU can be stolen only while it has work.
 */
static double share_of_cpus(const struct machine_load *machine, const struct cpu_mask *cpus,
                            enum cpu_state state)
{
    uint64_t ticks = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < machine->length; i++) {
        const struct cpu_ticks *at = &machine->cpus[i];
        if (cpu_mask_has(cpus, at->cpu)) {
            ticks += at->ticks[state];
            total += cpu_ticks_total(at) - (state == CPU_STEAL ? at->ticks[CPU_IDLE] : 0);
        }
    }
    return total ? (double)ticks / (double)total : 0;
}

static double value_of(const struct target_counts *sum, int event)
{
    return event < 0 ? 0 : (double)sum->counts[event].value;
}

/* To a single thread, the other threads of its process are neighbours. */
static double own_wait_of(const struct target *target, const struct contention *contention)
{
    double wait = 0;
    for (size_t i = 0; target->grouping != GROUP_THREAD && i < contention->length; i++) {
        const struct contention_pair *pair = &contention->pairs[i];
        if (target_has_process(target, pair->waiter) && target_has_process(target, pair->runner))
            wait += (double)pair->time;
    }
    return wait;
}

bool busy_time_of(struct busy_time *busy, const struct target *target,
                  const struct target_counts *sum, const struct busy_time_events *events,
                  const struct snapshot *snapshot)
{
    const struct machine_load *machine = &snapshot->machine;
    if (events->wait < 0)
        return false;
    double cpu = value_of(sum, EVENT_TASK_CLOCK);
    double wait = value_of(sum, events->wait);
    double throttled = fmin(value_of(sum, events->throttled), wait);
    double own = fmin(own_wait_of(target, &snapshot->contention), wait - throttled);
    bool traced = events->irq >= 0 && quality_known(sum->counts[events->irq].quality) && cpu > 0;
    double steal = cpu * share_of_cpus(machine, &sum->cpus, CPU_STEAL);
    double irq =
        traced ? value_of(sum, events->irq) : cpu * share_of_cpus(machine, &sum->cpus, CPU_IRQ);
    *busy = (struct busy_time){
        .total = cpu + wait - own + value_of(sum, events->io_wait),
        .cpu = cpu,
        .wait = wait,
        .own_wait = own,
        .lost = {[LOSS_WAIT] = wait - throttled - own,
                 [LOSS_QUOTA] = throttled,
                 [LOSS_IO] = value_of(sum, events->io_wait),
                 [LOSS_INTERRUPTS] = fmin(irq, cpu - steal),
                 [LOSS_STEAL] = steal},
        .quality = sum->counts[EVENT_TASK_CLOCK].quality | sum->counts[events->wait].quality,
        .interrupts_traced = traced,
        .knows_throttling =
            events->throttled >= 0 && quality_known(sum->counts[events->throttled].quality),
    };
    return quality_known(busy->quality);
}

double busy_time_lost_share(const struct busy_time *busy)
{
    double share = 0;
    for (enum loss loss = 0; loss < LOSSES; loss++)
        share += busy->lost[loss] / busy->total;
    return share;
}
