#include "collect/perf_event.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/debug_log.h"
#include "util/file.h"

static int open_attr(struct perf_event_attr *attr, const struct perf_target *target, int leader)
{
    bool on_cpu = target->flags & PERF_ON_CPU;
    return (int)syscall(SYS_perf_event_open, attr, on_cpu ? -1 : target->tid,
                        on_cpu ? (int)target->cpu : -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/*
 * Before Linux 6.6, an Arm PMU cannot be named in the upper bits of a generic event. These are the
 * codes to which every kernel maps the generic events that every Arm core has. Returns 0 for the
 * others, since an Arm PMU opens even a code that it lacks.
 */
static uint64_t arm_code_of(const struct encoding *encoding)
{
    static const uint8_t codes[] = {
        [PERF_COUNT_HW_CPU_CYCLES] = 0x11,       [PERF_COUNT_HW_INSTRUCTIONS] = 0x08,
        [PERF_COUNT_HW_CACHE_REFERENCES] = 0x04, [PERF_COUNT_HW_CACHE_MISSES] = 0x03,
        [PERF_COUNT_HW_BRANCH_MISSES] = 0x10,
    };
    bool listed = encoding->type == PERF_TYPE_HARDWARE && encoding->config < COUNT_OF(codes);
    return listed ? codes[encoding->config] : 0;
}

/*
 * Aims an event at one kind of core of a hybrid CPU. An event that only another kind has becomes a
 * dummy, which keeps its place in the group and counts 0.
 */
static void set_core_pmu(struct perf_event_attr *attr, const struct encoding *encoding,
                         const struct perf_target *target)
{
    uint32_t pmu = target->pmu;
    if (encoding->only_pmu && encoding->only_pmu != pmu) {
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_DUMMY;
        attr->config1 = attr->config2 = 0;
    } else if (target->flags & PERF_ARM_CODES && arm_code_of(encoding)) {
        attr->type = pmu;
        attr->config = arm_code_of(encoding);
    } else if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) {
        attr->config |= (uint64_t)pmu << PERF_PMU_TYPE_SHIFT;
    } else {
        attr->type = pmu;
    }
}

struct perf_event_attr perf_event_describe(const struct encoding *encoding,
                                           const struct perf_target *target, bool leads)
{
    unsigned flags = target->flags;
    bool user_only = !(flags & PERF_KERNEL) || encoding->levels == LEVEL_USER;
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = encoding->type,
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leads,
        .pinned = leads && flags & PERF_PINNED,
        .enable_on_exec = leads && flags & PERF_ON_EXEC,
        .inherit = !!(flags & (PERF_THREADS | PERF_DESCENDANTS)),
        .inherit_thread = !!(flags & PERF_THREADS),
        .exclude_user = encoding->levels == LEVEL_KERNEL,
        .exclude_kernel = user_only,
        .exclude_hv = user_only || encoding->levels,
        .exclude_host = encoding->vm_modes == VM_GUEST,
        .exclude_guest =
            encoding->vm_modes == VM_HOST || (encoding->hardware && flags & PERF_HOST_ONLY),
    };
    if (target->pmu)
        set_core_pmu(&attr, encoding, target);
    return attr;
}

int perf_event_open_in(const struct encoding *encoding, const struct perf_target *target,
                       int leader)
{
    struct perf_event_attr attr = perf_event_describe(encoding, target, leader < 0);
    int fd = open_attr(&attr, target, leader);
    /* Tasks end all the time, so ESRCH is no news. */
    if (fd < 0 && errno != ESRCH)
        debug_log("perf_event_open: type %u, config %#llx, tid %d, cpu %u, flags %#x: %s",
                  attr.type, (unsigned long long)attr.config, target->tid, target->cpu,
                  target->flags, strerror(errno));
    return fd;
}

/* KVM can hand the PMU over to guests. A counter that includes them would keep one from starting.
 */
static bool kvm_mediates_pmu(void)
{
    static const char *const paths[] = {"/sys/module/kvm_intel/parameters/enable_mediated_pmu",
                                        "/sys/module/kvm_amd/parameters/enable_mediated_pmu"};
    char text[4];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (file_read(AT_FDCWD, paths[i], text, sizeof text) > 0 && text[0] == 'Y')
            return true;
    return false;
}

/* Returns 0 or an errno. */
static int try_cycles(unsigned flags)
{
    static const struct encoding cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
                                           .hardware = true};
    int fd = perf_event_open_in(&cycles, &(struct perf_target){.flags = flags}, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

/* A PMU that insists on exclude_guest, such as Apple's, gives EOPNOTSUPP without it. */
bool perf_event_must_exclude_guest(void)
{
    return kvm_mediates_pmu() || (try_cycles(0) == EOPNOTSUPP && try_cycles(PERF_HOST_ONLY) == 0);
}

/*
 * A counter that joins a running group may not count until the next context switch, so the group is
 * enabled only when it is complete.
 */
bool perf_event_open_group(const struct slot *slots, size_t length,
                           const struct perf_target *target, int *fds)
{
    size_t opened = 0;
    for (; opened < length; opened++) {
        fds[opened] = perf_event_open_in(&slots[opened].encoding, target, opened ? fds[0] : -1);
        if (fds[opened] < 0)
            break;
    }
    if (opened == length && (target->flags & PERF_ON_EXEC || perf_event_enable(fds[0])))
        return true;
    while (opened > 0)
        file_close(&fds[--opened]);
    return false;
}

bool perf_event_enable(int leader)
{
    return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

bool perf_event_add_group(int leader, size_t length, struct reading *sums)
{
    enum { NUMBER, ENABLED, RUNNING, VALUES, TRIES = 100 };
    uint64_t words[VALUES + SLOTS_MAX];
    size_t size = (VALUES + length) * sizeof words[0];
    ssize_t got = read(leader, words, size);
    /* The read gives ECHILD while a thread's inherited copy is being built or taken apart. */
    for (int tries = 0; got < 0 && errno == ECHILD && tries < TRIES; tries++) {
        usleep(50);
        got = read(leader, words, size);
    }
    if (got != (ssize_t)size || words[NUMBER] != length)
        return false;
    for (size_t i = 0; i < length; i++) {
        sums[i].value += words[VALUES + i];
        sums[i].running += words[RUNNING];
        /*
         * On a hybrid CPU the groups of all kinds of core are enabled together, and take turns to
         * run. So their running times add up, and their enabled times do not.
         */
        if (sums[i].enabled == 0)
            sums[i].enabled = words[ENABLED];
    }
    return true;
}

struct count reading_between(const struct reading *then, const struct reading *now)
{
    if (now->value < then->value || now->enabled < then->enabled || now->running < then->running)
        return (struct count){.quality = QUALITY_NOT_ATTACHED};
    uint64_t value = now->value - then->value;
    uint64_t enabled = now->enabled - then->enabled;
    uint64_t running = now->running - then->running;
    /* A thousandth is the skew between reads, not multiplexing. */
    if (running >= enabled - enabled / 1000)
        return (struct count){.value = value};
    /* A very short time on the PMU says too little about a span that is many times as long. */
    if (running == 0 || (running < MILLISECOND / 10 && running < enabled / 20))
        return (struct count){.quality = QUALITY_NOT_SCHEDULED};
    double estimate = (double)value * (double)enabled / (double)running;
    return (struct count){(uint64_t)MIN(estimate + 0.5, 0x1p62), QUALITY_SCALED};
}
