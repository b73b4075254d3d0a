#include "collect/required_caps.h"

#include "util/capabilities.h"

/* Returns three bits: /proc shows every process, pmctop can count itself, and it can count init. */
static unsigned probe_access(const struct engine *engine, struct procfs *proc)
{
    bool counters = engine->plan.slot_count > 0;
    return (unsigned)!procfs_hides_processes(proc) |
           (unsigned)(counters && !pmu_support_denies(&engine->machine, 0)) << 1 |
           (unsigned)(counters && !pmu_support_denies(&engine->machine, 1)) << 2;
}

/* CAP_PERFMON stays, to open counters for new threads, other screens and CPUs that come online. */
static uint64_t minimum_caps(const struct engine *engine, const struct run *run)
{
    uint64_t minimum = engine->plan.slot_count > 0 ? CAPABILITY_BIT(CAP_PERFMON) : 0;
    /* CAP_DAC_READ_SEARCH is needed to turn cgroup ids into paths. */
    if (engine->ops->counts_on_cpus)
        minimum |=
            CAPABILITY_BIT(CAP_DAC_READ_SEARCH) |
            CAPABILITY_BIT(capability_is_effective(CAP_BPF) && capability_is_effective(CAP_PERFMON)
                               ? CAP_BPF
                               : CAP_SYS_ADMIN);
    /* Before Linux 6.6, unsubscribing from process events at the end needs CAP_NET_ADMIN. */
    if (run->discovery == DISCOVERY_NETLINK && engine->machine.kernel_version < LINUX(6, 6))
        minimum |= CAPABILITY_BIT(CAP_NET_ADMIN);
    return minimum;
}

/*
 * Whether CAP_SYS_PTRACE and CAP_SYS_ADMIN are needed depends on the kernel's version, its vendor's
 * patches and how /proc is mounted. So this tries each set, and takes the first that loses no
 * access.
 */
uint64_t required_caps_find(const struct engine *engine, struct procfs *proc, const struct run *run)
{
    static const uint64_t extras[] = {
        0, CAPABILITY_BIT(CAP_SYS_PTRACE), CAPABILITY_BIT(CAP_SYS_ADMIN),
        CAPABILITY_BIT(CAP_SYS_PTRACE) | CAPABILITY_BIT(CAP_SYS_ADMIN)};
    uint64_t minimum = minimum_caps(engine, run);
    unsigned access = probe_access(engine, proc);
    size_t extra = 0;
    for (; extra + 1 < COUNT_OF(extras); extra++) {
        capabilities_use(minimum | extras[extra]);
        if (probe_access(engine, proc) == access)
            break;
    }
    return minimum | extras[extra];
}
