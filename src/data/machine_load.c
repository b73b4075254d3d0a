#include "data/machine_load.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "util/alloc.h"

const char *cpu_state_name(enum cpu_state state)
{
    static const char *const names[CPU_STATES] = {"user",  "system", "irq",
                                                  "steal", "guest",  "idle"};
    return names[state];
}

uint64_t cpu_ticks_total(const struct cpu_ticks *cpu)
{
    uint64_t total = 0;
    for (size_t state = 0; state < CPU_STATES; state++)
        total += cpu->ticks[state];
    return total;
}

double cpu_ticks_percent(const struct cpu_ticks *cpu, enum cpu_state state)
{
    uint64_t total = cpu_ticks_total(cpu);
    return total > 0 ? 100 * (double)cpu->ticks[state] / (double)total : NAN;
}

void cpu_ticks_add(struct cpu_ticks *sum, const struct cpu_ticks *more)
{
    for (size_t state = 0; state < CPU_STATES; state++)
        sum->ticks[state] += more->ticks[state];
}

struct cpu_ticks machine_load_sum(const struct machine_load *load)
{
    struct cpu_ticks sum = {0};
    for (size_t i = 0; i < load->length; i++)
        cpu_ticks_add(&sum, &load->cpus[i]);
    return sum;
}

void machine_load_add(struct machine_load *sum, const struct machine_load *more)
{
    if (more->length == 0)
        return;
    struct cpu_ticks *merged = xcalloc(sum->length + more->length, sizeof *merged);
    size_t length = 0;
    for (size_t old = 0, added = 0; old < sum->length || added < more->length; length++) {
        bool has_old = old < sum->length &&
                       (added == more->length || sum->cpus[old].cpu <= more->cpus[added].cpu);
        merged[length] = has_old ? sum->cpus[old++] : more->cpus[added++];
        if (has_old && added < more->length && more->cpus[added].cpu == merged[length].cpu)
            cpu_ticks_add(&merged[length], &more->cpus[added++]);
    }
    free(sum->cpus);
    *sum = (struct machine_load){length, merged};
}
