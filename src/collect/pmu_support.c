#include "collect/pmu_support.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collect/perf_event.h"
#include "system/procfs.h"
#include "util/debug_log.h"
#include "util/file.h"

static const struct encoding task_clock = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};

static const struct encoding cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
                                       .hardware = true};

static int try_open(const struct encoding *encoding, unsigned flags, uint32_t pmu)
{
    int fd = perf_event_open_in(encoding, &(struct perf_target){.flags = flags, .pmu = pmu}, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static bool is_virtual(struct procfs *proc)
{
    char text[4096];
    procfs_read_file(proc, "cpuinfo", text, sizeof text);
    return strstr(text, " hypervisor") != NULL;
}

/* The kernel refuses unknown flags before it looks at any permission. */
static bool is_filtered(struct procfs *proc)
{
    uint64_t mode;
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL &&
           procfs_read_status(proc, getpid(), "Seccomp", &mode) && mode != 0;
}

enum trial { SELFTEST_REFUSED, SELFTEST_NO_ROOM, SELFTEST_NEVER_RUNS, SELFTEST_COUNTS };

/*
 * The kernel accepts any group that would fit an empty PMU, but the NMI watchdog or another tool
 * may hold counters. A pinned group tells at once: it cannot be read if it found no room.
 */
static enum trial try_group(const struct encoding *const *encodings, size_t length, size_t copies,
                            const struct perf_target *target)
{
    int fds[2 * SLOTS_MAX];
    size_t opened = 0;
    for (; opened < length * copies; opened++) {
        size_t member = opened % length;
        fds[opened] =
            perf_event_open_in(encodings[member], target, member ? fds[opened - member] : -1);
        if (fds[opened] < 0)
            break;
    }
    enum trial outcome = opened == length * copies ? SELFTEST_COUNTS : SELFTEST_REFUSED;
    for (size_t leader = 0; leader < opened && outcome == SELFTEST_COUNTS; leader += length) {
        struct reading readings[SLOTS_MAX] = {0};
        if (!perf_event_enable(fds[leader]) || !perf_event_add_group(fds[leader], length, readings))
            outcome = SELFTEST_NO_ROOM;
        else if (!target->pmu && readings[0].enabled > 0 && readings[0].running == 0)
            outcome = SELFTEST_NEVER_RUNS;
    }
    while (opened > 0)
        close(fds[--opened]);
    return outcome;
}

static enum trial try_one(const struct encoding *encoding, const struct perf_target *target)
{
    return try_group(&encoding, 1, 1, target);
}

static unsigned find_kernel_version(void)
{
    struct utsname system = {0};
    char *rest;
    uname(&system);
    unsigned long major = strtoul(system.release, &rest, 10);
    return LINUX((unsigned)major, *rest ? (unsigned)strtoul(rest + 1, NULL, 10) : 0);
}

static bool try_counters(struct pmu_support *machine, struct error *error)
{
    enum { IN_KERNEL, AT_USER_LEVEL, ON_THREADS, IN_HARDWARE, TRIES };
    int refusals[TRIES] = {try_open(&task_clock, PERF_KERNEL, 0), try_open(&task_clock, 0, 0),
                           try_open(&task_clock, PERF_THREADS, 0)};
    machine->kernel_level = !refusals[IN_KERNEL];
    machine->refusal = refusals[AT_USER_LEVEL];
    machine->follows_threads = !refusals[ON_THREADS];
    /* A container may have no /sys. */
    refusals[IN_HARDWARE] = pmu_support_try(machine, &cycles);
    machine->has_pmu = machine->cores.length > 0 || !refusals[IN_HARDWARE];
    struct perf_target pinned = {.flags = pmu_support_level_flag(machine) | PERF_PINNED};
    machine->busy = refusals[IN_HARDWARE] == EBUSY || try_one(&cycles, &pinned) == SELFTEST_NO_ROOM;
    for (size_t i = 0; i < TRIES; i++)
        if (error_is_shortage(errno = refusals[i]))
            return error_system(error, "cannot open a counter");
    return true;
}

bool pmu_support_probe(struct pmu_support *machine, struct procfs *proc, struct error *error)
{
    *machine = (struct pmu_support){
        .kernel = find_kernel_version(),
        .usage_fields = procfs_usage_fields(proc),
        .watchdog = procfs_read_setting(proc, "nmi_watchdog") != 0,
        .paranoid = procfs_read_setting(proc, "perf_event_paranoid"),
    };
    if (!cores_find(&machine->cores, PMU_DEVICES, error) || !try_counters(machine, error))
        return false;
    machine->filtered = machine->refusal && is_filtered(proc);
    machine->container = container_find(proc);
    machine->virtual = !machine->has_pmu && is_virtual(proc);
    debug_log("pmu: present=%d core_pmus=%zu busy=%d watchdog=%d open_errno=%d kernel_level=%d "
              "follows_threads=%d paranoid=%ld seccomp=%d container=%d",
              machine->has_pmu, machine->cores.length, machine->busy, machine->watchdog,
              machine->refusal, machine->kernel_level, machine->follows_threads, machine->paranoid,
              machine->filtered, machine->container != CONTAINER_NONE);
    return procfs_check(proc, error);
}

unsigned pmu_support_level_flag(const struct pmu_support *machine)
{
    return machine->kernel_level ? PERF_KERNEL : 0;
}

int pmu_support_try(const struct pmu_support *machine, const struct encoding *encoding)
{
    unsigned flags = pmu_support_level_flag(machine);
    /* Without either level it would open, and count nothing. Other PMUs cannot leave one out. */
    if (!machine->kernel_level && (encoding->levels == LEVEL_KERNEL ||
                                   (!encoding->hardware && encoding->type != PERF_TYPE_SOFTWARE)))
        return EACCES;
    if (!encoding->hardware)
        return try_open(encoding, flags, 0);
    int refusal = 0;
    for (size_t kind = 0; kind < pmu_support_kinds(machine) && !refusal; kind++)
        refusal = try_open(encoding, flags, pmu_support_pmu(machine, kind));
    return refusal;
}

bool pmu_support_denies(const struct pmu_support *machine, pid_t pid)
{
    struct perf_target target = {.tid = pid, .flags = pmu_support_level_flag(machine)};
    int fd = perf_event_open_in(&task_clock, &target, -1);
    bool denied = fd < 0 && (errno == EACCES || errno == EPERM);
    file_close(&fd);
    return denied;
}

/* Only a group for this CPU's kind of core runs. Any other must have room for the watchdog. */
static bool crowds_watchdog(const struct encoding *const *encodings, size_t length,
                            const struct perf_target *target)
{
    const struct encoding *all[SLOTS_MAX];
    if (length < 2 || length == SLOTS_MAX)
        return false;
    memcpy(all, encodings, length * sizeof all[0]);
    all[length] = &cycles;
    return try_group(all, length + 1, 1, target) == SELFTEST_REFUSED;
}

static bool fits(const struct pmu_support *machine, const struct encoding *const *encodings,
                 size_t length, size_t copies)
{
    for (size_t kind = 0; kind < pmu_support_kinds(machine); kind++) {
        struct perf_target target = {.flags = pmu_support_level_flag(machine) | PERF_PINNED,
                                     .pmu = pmu_support_pmu(machine, kind)};
        if (target.pmu && machine->watchdog && crowds_watchdog(encodings, length, &target))
            return false;
        enum trial outcome = try_group(encodings, length, copies, &target);
        /* If not even one counter is free now, splitting the group would gain nothing. */
        if (outcome == SELFTEST_REFUSED ||
            (outcome == SELFTEST_NO_ROOM && try_one(&cycles, &target) == SELFTEST_COUNTS))
            return false;
    }
    return true;
}

/* On a hybrid CPU, an event rightly does not run while this thread is on another kind of core. */
bool pmu_support_never_runs(const struct pmu_support *machine, const struct encoding *encoding)
{
    struct perf_target target = {.flags = pmu_support_level_flag(machine) | PERF_PINNED};
    return encoding->hardware && !cores_are_hybrid(&machine->cores) &&
           try_one(encoding, &target) == SELFTEST_NEVER_RUNS &&
           try_one(&cycles, &target) == SELFTEST_COUNTS;
}

bool pmu_support_fits(const struct pmu_support *machine, const struct encoding *const *encodings,
                      size_t length)
{
    return fits(machine, encodings, length, 1);
}

bool pmu_support_fits_twice(const struct pmu_support *machine, const struct plan *plan)
{
    const struct encoding *encodings[SLOTS_MAX];
    for (size_t i = 0; i < plan->hardware_slots; i++)
        encodings[i] = &plan->slots[i].encoding;
    return plan->hardware_slots == 0 ||
           (plan->hardware_groups == 1 && fits(machine, encodings, plan->hardware_slots, 2));
}
