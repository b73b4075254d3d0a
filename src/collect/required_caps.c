#include "collect/required_caps.h"

#include "util/capabilities.h"

/* A bit for each thing that a capability may allow. */
static unsigned find_reach(const struct engine *engine, struct procfs *proc)
{
    bool counters = engine->plan.slot_count > 0;
    return (unsigned)!procfs_hides_processes(proc) |
           (unsigned)(counters && !pmu_support_denies(&engine->machine, 0)) << 1 |
           (unsigned)(counters && !pmu_support_denies(&engine->machine, 1)) << 2;
}

/* Counters are opened all along: for new threads, other screens, and CPUs that come back. */
static uint64_t find_least(const struct engine *engine, const struct run *run)
{
    uint64_t least = engine->plan.slot_count > 0 ? CAPABILITY_BIT(CAP_PERFMON) : 0;
    /* The first of these turns the ids of cgroups into paths. */
    if (engine->ops->counts_on_cpus)
        least |=
            CAPABILITY_BIT(CAP_DAC_READ_SEARCH) |
            CAPABILITY_BIT(capability_is_effective(CAP_BPF) && capability_is_effective(CAP_PERFMON)
                               ? CAP_BPF
                               : CAP_SYS_ADMIN);
    /* To tell the kernel at the end that it need make no more messages. */
    if (run->discovery == DISCOVERY_NETLINK && engine->machine.kernel < LINUX(6, 6))
        least |= CAPABILITY_BIT(CAP_NET_ADMIN);
    return least;
}

/*
 * The other two depend on the kernel's version, on its vendor's patches and on how /proc is
 * mounted. So it keeps the least with which it reaches as far as before.
 */
uint64_t required_caps_find(const struct engine *engine, struct procfs *proc, const struct run *run)
{
    static const uint64_t extras[] = {
        0, CAPABILITY_BIT(CAP_SYS_PTRACE), CAPABILITY_BIT(CAP_SYS_ADMIN),
        CAPABILITY_BIT(CAP_SYS_PTRACE) | CAPABILITY_BIT(CAP_SYS_ADMIN)};
    uint64_t least = find_least(engine, run);
    unsigned reach = find_reach(engine, proc);
    size_t extra = 0;
    for (; extra + 1 < COUNT_OF(extras); extra++) {
        capabilities_use(least | extras[extra]);
        if (find_reach(engine, proc) == reach)
            break;
    }
    return least | extras[extra];
}
