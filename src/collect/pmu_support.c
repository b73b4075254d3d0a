#include "collect/pmu_support.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collect/perf_event.h"
#include "system/hypervisor.h"
#include "system/procfs.h"
#include "util/debug_log.h"
#include "util/file.h"

static const struct encoding task_clock = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};

static const struct encoding cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
                                       .hardware = true};

static const struct encoding instructions = {
    PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS, .hardware = true};

static int try_open(const struct encoding *encoding, unsigned flags, uint32_t pmu)
{
    int fd = perf_event_open_in(encoding, &(struct perf_target){.flags = flags, .pmu = pmu}, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

/* The kernel gives EINVAL for unknown flags before it checks permissions; seccomp does not. */
static bool is_blocked_by_seccomp(struct procfs *proc)
{
    uint64_t mode;
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL &&
           procfs_read_status(proc, getpid(), "Seccomp", &mode) && mode != 0;
}

enum group_result { GROUP_REJECTED, GROUP_NO_COUNTERS, GROUP_NEVER_RUNS, GROUP_RUNS };

/*
 * The kernel accepts any group that would fit an empty PMU, but the NMI watchdog or another tool
 * may hold counters. A pinned group that gets too few cannot be read, and any other does not run.
 * This waits for the group's turn until it has been enabled for `patience`.
 */
static enum group_result try_group(const struct encoding *const *encodings, size_t length,
                                   const struct perf_target *target, uint64_t patience)
{
    int fds[SLOTS_MAX];
    size_t opened = 0;
    for (; opened < MIN(length, (size_t)SLOTS_MAX); opened++) {
        fds[opened] = perf_event_open_in(encodings[opened], target, opened ? fds[0] : -1);
        if (fds[opened] < 0)
            break;
    }
    enum group_result result = GROUP_REJECTED;
    bool waiting = opened > 0 && opened == length;
    while (waiting) {
        struct reading readings[SLOTS_MAX] = {0};
        if (!perf_event_enable(fds[0]) || !perf_event_add_group(fds[0], length, readings))
            result = GROUP_NO_COUNTERS;
        else if (readings[0].enabled > 0 && readings[0].running == 0)
            result = GROUP_NEVER_RUNS;
        else
            result = GROUP_RUNS;
        waiting = result == GROUP_NEVER_RUNS && readings[0].enabled < patience;
    }
    while (opened > 0)
        close(fds[--opened]);
    return result;
}

/*
 * Tries the group as a pinned one, but only if it does not run otherwise. A pinned group takes the
 * CPU's other groups off the PMU until their next turn, and on Arm can leave them on other
 * counters.
 */
static enum group_result try_pinned(const struct encoding *const *encodings, size_t length,
                                    struct perf_target target)
{
    enum group_result result = try_group(encodings, length, &target, 0);
    target.flags |= PERF_PINNED;
    return result == GROUP_NEVER_RUNS ? try_group(encodings, length, &target, 0) : result;
}

static enum group_result try_one(const struct encoding *encoding, struct perf_target target)
{
    return try_pinned(&encoding, 1, target);
}

/* The pinned probe comes last, since the counters that it frees stay free for a moment. */
static void find_holders(struct pmu_support *support)
{
    const struct encoding *encoding = &instructions;
    struct perf_target target = {.flags = pmu_support_flags(support)};
    bool starved = !core_pmus_are_hybrid(&support->cores) &&
                   try_group(&encoding, 1, &target, PMU_SEVERAL_TURNS) == GROUP_NEVER_RUNS;
    support->busy |= try_one(&cycles, target) == GROUP_NO_COUNTERS;
    support->starves_threads = starved && !support->busy;
}

static unsigned find_kernel_version(void)
{
    struct utsname system = {0};
    char *rest;
    uname(&system);
    unsigned long major = strtoul(system.release, &rest, 10);
    return LINUX((unsigned)major, *rest ? (unsigned)strtoul(rest + 1, NULL, 10) : 0);
}

static bool try_counters(struct pmu_support *support, struct error *error)
{
    enum { IN_KERNEL, AT_USER_LEVEL, ON_THREADS, IN_HARDWARE, TRIES };
    int errnos[TRIES] = {try_open(&task_clock, PERF_KERNEL, 0), try_open(&task_clock, 0, 0),
                         try_open(&task_clock, PERF_THREADS, 0)};
    support->kernel_level = !errnos[IN_KERNEL];
    support->open_errno = errnos[AT_USER_LEVEL];
    support->follows_threads = !errnos[ON_THREADS];
    support->host_only = perf_event_must_exclude_guest();
    /* A container may have no /sys, so opening cycles also proves that there is a PMU. */
    errnos[IN_HARDWARE] = pmu_support_try(support, &cycles);
    support->has_pmu = support->cores.length > 0 || !errnos[IN_HARDWARE];
    support->busy = errnos[IN_HARDWARE] == EBUSY;
    if (!errnos[IN_HARDWARE])
        find_holders(support);
    for (size_t i = 0; i < TRIES; i++)
        if (error_is_shortage(errno = errnos[i]))
            return error_system(error, "cannot open a counter");
    return true;
}

bool pmu_support_probe(struct pmu_support *support, struct procfs *proc, struct error *error)
{
    *support = (struct pmu_support){
        .kernel_version = find_kernel_version(),
        .usage_fields = procfs_usage_fields(proc),
        .watchdog = procfs_read_setting(proc, "nmi_watchdog") != 0,
        .paranoid = procfs_read_setting(proc, "perf_event_paranoid"),
    };
    if (!core_pmus_find(&support->cores, PMU_DEVICES, error) || !try_counters(support, error))
        return false;
    support->seccomp_blocks = support->open_errno && is_blocked_by_seccomp(proc);
    support->container = own_container_find(proc);
    support->virtual = hypervisor_is_present(proc);
    debug_log("pmu: present=%d core_pmus=%zu busy=%d watchdog=%d open_errno=%d kernel_level=%d "
              "follows_threads=%d paranoid=%ld seccomp=%d container=%d",
              support->has_pmu, support->cores.length, support->busy, support->watchdog,
              support->open_errno, support->kernel_level, support->follows_threads,
              support->paranoid, support->seccomp_blocks, support->container != CONTAINER_NONE);
    return procfs_check(proc, error);
}

unsigned pmu_support_flags(const struct pmu_support *support)
{
    return (support->kernel_level ? PERF_KERNEL : 0U) | (support->host_only ? PERF_HOST_ONLY : 0U) |
           (core_pmus_are_arm(&support->cores) ? PERF_ARM_CODES : 0U);
}

int pmu_support_try(const struct pmu_support *support, const struct encoding *encoding)
{
    unsigned flags = pmu_support_flags(support);
    /* A counter with no level left would count nothing, and other PMUs cannot exclude a level. */
    if (!support->kernel_level && (encoding->levels == LEVEL_KERNEL ||
                                   (!encoding->hardware && encoding->type != PERF_TYPE_SOFTWARE)))
        return EACCES;
    if (!encoding->hardware)
        return try_open(encoding, flags, 0);
    int open_errno = 0;
    for (size_t kind = 0; kind < pmu_support_kinds(support) && !open_errno; kind++)
        open_errno = try_open(encoding, flags, pmu_support_pmu(support, kind));
    return open_errno;
}

bool pmu_support_denies(const struct pmu_support *support, pid_t pid)
{
    struct perf_target target = {.tid = pid, .flags = pmu_support_flags(support)};
    int fd = perf_event_open_in(&task_clock, &target, -1);
    bool denied = fd < 0 && (errno == EACCES || errno == EPERM);
    file_close(&fd);
    return denied;
}

/* A group for another kind of core cannot be run here, so test that it opens beside cycles. */
static bool excludes_watchdog(const struct encoding *const *encodings, size_t length,
                              const struct perf_target *target)
{
    const struct encoding *all[SLOTS_MAX];
    if (length < 2 || length >= SLOTS_MAX)
        return false;
    memcpy(all, encodings, length * sizeof all[0]);
    all[length] = &cycles;
    return try_group(all, length + 1, target, 0) == GROUP_REJECTED;
}

/*
 * Whether a smaller group might run. It would not if pinned counters fill the PMU. On a hybrid CPU,
 * no group for one kind of core runs while this thread is on another.
 */
static bool splitting_helps(const struct pmu_support *support, struct perf_target target)
{
    if (support->only_pinned_compete || target.pmu)
        return try_one(&cycles, target) == GROUP_RUNS;
    return !support->busy;
}

static bool fits_kind(const struct pmu_support *support, const struct encoding *const *encodings,
                      size_t length, size_t kind)
{
    struct perf_target target = {.flags = pmu_support_flags(support),
                                 .pmu = pmu_support_pmu(support, kind)};
    if (target.pmu && support->watchdog && excludes_watchdog(encodings, length, &target))
        return false;
    enum group_result result = support->only_pinned_compete
                                   ? try_pinned(encodings, length, target)
                                   : try_group(encodings, length, &target, 0);
    return result != GROUP_REJECTED && (result == GROUP_RUNS || !splitting_helps(support, target));
}

/* A group shows whether it runs only while this thread is on its kind of core. */
static void move_to_kind(const struct core_pmus *cores, size_t kind, const cpu_set_t *allowed)
{
    cpu_set_t one = {0};
    unsigned current = (unsigned)sched_getcpu();
    unsigned first =
        core_pmus_kind_of(cores, current) == kind ? current : cores->kinds[kind].first_cpu;
    for (unsigned cpu = first; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, allowed) && core_pmus_kind_of(cores, cpu) == kind) {
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof one, &one);
            return;
        }
    }
}

/* Appends the sampling event, unless the PMU has it already. Returns the new length. */
static size_t add_sampling(const struct encoding **encodings, size_t length,
                           const struct sampling_counter *sampling)
{
    if (sampling && sampling->reserved && !sampling->on_all_cpus)
        encodings[length++] = &sampling->encoding;
    return length;
}

/* `encodings` must have room for one more. */
static bool fits(const struct pmu_support *support, const struct encoding **encodings,
                 size_t length)
{
    cpu_set_t allowed;
    length = add_sampling(encodings, length, support->sampling);
    /* The bpf engine must stay off the CPUs that it leaves out, and it competes with few others. */
    bool moves = core_pmus_are_hybrid(&support->cores) && !support->only_pinned_compete &&
                 sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    bool fit = true;
    for (size_t kind = 0; fit && kind < pmu_support_kinds(support); kind++) {
        if (moves)
            move_to_kind(&support->cores, kind, &allowed);
        fit = fits_kind(support, encodings, length, kind);
    }
    if (moves)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return fit;
}

/* On a hybrid CPU, an event rightly does not run while this thread is on another kind of core. */
bool pmu_support_never_runs(const struct pmu_support *support, const struct encoding *encoding)
{
    struct perf_target target = {.flags = pmu_support_flags(support)};
    return encoding->hardware && !core_pmus_are_hybrid(&support->cores) &&
           try_one(encoding, target) == GROUP_NEVER_RUNS && try_one(&cycles, target) == GROUP_RUNS;
}

/* Appends the plan's hardware counters to `encodings`, and returns the new length. */
static size_t add_plan(const struct encoding **encodings, size_t length, const struct plan *plan)
{
    for (size_t i = 0; plan && i < plan->hardware_slots; i++)
        encodings[length++] = &plan->slots[i].encoding;
    return length;
}

bool pmu_support_fits(const struct pmu_support *support, const struct encoding *const *encodings,
                      size_t length)
{
    /* An event of one kind of core is scaled rightly only in a group with an event of every kind.
     */
    if (length == 2 && !encodings[0]->only_pmu != !encodings[1]->only_pmu)
        return true;
    if (support->one_by_one)
        return false;
    const struct encoding *all[2 * SLOTS_MAX + 1];
    size_t first = add_plan(all, 0, support->beside);
    memcpy(&all[first], encodings, length * sizeof all[0]);
    return fits(support, all, first + length);
}

bool pmu_support_can_sample(const struct pmu_support *support)
{
    struct pmu_support pinned = *support;
    struct perf_target target = {.flags = pmu_support_flags(support)};
    const struct encoding *all[SLOTS_MAX + 2] = {&cycles};
    pinned.only_pinned_compete = true;
    return try_one(&cycles, target) != GROUP_NO_COUNTERS &&
           fits(&pinned, all, add_plan(all, 1, support->beside));
}

bool pmu_support_fits_twice(const struct pmu_support *support, const struct plan *plan)
{
    const struct encoding *all[2 * SLOTS_MAX + 1];
    size_t length = add_plan(all, add_plan(all, 0, plan), plan);
    return length == 0 || (plan->hardware_groups == 1 && fits(support, all, length));
}

bool pmu_support_has_spare(const struct pmu_support *support, const struct plan *plan)
{
    const struct encoding *all[SLOTS_MAX + 2];
    size_t length = add_plan(all, 0, plan);
    for (size_t i = 0; i < length; i++) {
        all[length] = all[i];
        if (!fits(support, all, length + 1))
            return false;
    }
    return true;
}
