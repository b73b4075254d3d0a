#include "collect/profile/sampling_events.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/profile/perf_records.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

/* The next level would only spread the samples better, and works on just one or two counters. */
enum { PRECISION_MAX = 2 };

static const struct encoding nothing = {.type = PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};

/* What an event is opened on: a thread, a cgroup's folder, or with -1 everything. */
struct event_source {
    int id;
    unsigned long open_flags;
    unsigned perf_flags;
};

static int open_event(const struct sampling_events *events, struct event_source source,
                      size_t buffer, bool enabled)
{
    /* On a CPU outside the scope, an event that counts nothing still reports forks and mappings. */
    unsigned cpu = events->buffers->buffers[buffer].cpu;
    const struct encoding *encoding =
        scope_has_cpu(events->scope, cpu) ? &events->encoding : &nothing;
    struct perf_target target = {.flags = pmu_support_flags(events->machine) | source.perf_flags,
                                 .pmu = encoding->hardware ? events->pmus[buffer] : 0};
    struct perf_event_attr attr = perf_event_describe(encoding, &target, true);
    attr.disabled = !enabled;
    /* An event that took turns on the PMU would miss a share of the events, and not say so. */
    attr.pinned = encoding->hardware;
    attr.precise_ip = (encoding->hardware ? events->precision : 0) & 3;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.freq = !events->period;
    attr.sample_period = events->period ? events->period : events->frequency;
    attr.sample_type = SAMPLE_FIELDS | SAMPLE_PERIOD_FIELD(events->period) | SAMPLE_USER_FIELDS;
    attr.sample_regs_user = UNWIND_REGISTER_MASK;
    /* Without this, a precise sample has the address of the event, but later registers. */
    if (attr.precise_ip && UNWIND_REGISTER_MASK != 0) {
        attr.sample_type |= PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr = UNWIND_REGISTER_MASK;
    }
    attr.sample_stack_user = perf_buffers_stack_size(events->buffers);
    attr.exclude_callchain_user = 1;
    attr.exclude_callchain_kernel = attr.exclude_kernel;
    attr.exclude_idle = source.id < 0 && !encoding->hardware;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &attr, source.id, cpu, -1,
                        source.open_flags | PERF_FLAG_FD_CLOEXEC);
}

static int try_event(const struct sampling_events *events, struct event_source source,
                     size_t buffer)
{
    int fd = open_event(events, source, buffer, false);
    int cause = fd < 0 ? errno : 0;
    file_close(&fd);
    return cause;
}

/*
 * Only Intel's PMUs state a precision. Arm's accept any and ignore it, and AMD's pass the event on
 * to IBS, which is another PMU. The stack is copied some instructions after a precise sample, which
 * would spoil the stacks of calls and returns. Cycles and instructions have many of those, and lose
 * little by skid.
 */
static unsigned best_precision(const struct core_pmus *cores, const struct encoding *encoding)
{
    char path[PATH_MAX];
    long precision = 0;
    bool is_everywhere =
        encoding->type == PERF_TYPE_HARDWARE && (encoding->config == PERF_COUNT_HW_CPU_CYCLES ||
                                                 encoding->config == PERF_COUNT_HW_INSTRUCTIONS);
    if (!encoding->hardware || is_everywhere || cores->length == 0)
        return 0;
    text_format(path, sizeof path, "%s/%s/caps/max_precise", cores->devices, cores->kinds[0].name);
    file_read_number(AT_FDCWD, path, &precision);
    return (unsigned)MIN(precision, (long)PRECISION_MAX);
}

int sampling_events_choose(struct sampling_events *events, const struct encoding *encoding)
{
    const struct perf_buffers *buffers = events->buffers;
    const struct pmu_support *machine = events->machine;
    events->encoding = *encoding;
    events->precision = best_precision(&machine->cores, encoding);
    events->pmus = xreallocarray(events->pmus, buffers->length, sizeof *events->pmus);
    for (size_t i = 0; i < buffers->length; i++) {
        size_t kind = core_pmus_kind_of(&machine->cores, buffers->buffers[i].cpu);
        events->pmus[i] = pmu_support_pmu(machine, kind);
        int cause;
        while ((cause = try_event(events, (struct event_source){0}, i)) && events->precision > 0)
            events->precision--;
        if (cause)
            return cause;
    }
    return 0;
}

bool sampling_events_can_be_wide(const struct sampling_events *events)
{
    return try_event(events, (struct event_source){.id = -1}, 0) == 0;
}

/* Until it has a buffer, an event that is enabled drops its samples. */
static int add_on_cpu(struct sampling_events *events, struct event_source source, size_t buffer)
{
    int fd = open_event(events, source, buffer, !(source.perf_flags & PERF_ON_EXEC));
    if (fd < 0)
        return errno;
    events->open[events->length++] = (struct open_event){.fd = fd};
    bool ready = ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->buffers->buffers[buffer].fd) == 0 &&
                 ioctl(fd, PERF_EVENT_IOC_ID, &events->last_id) == 0;
    return ready ? 0 : errno;
}

/* When the kernel turns off an inherited copy, the only sign is that its time falls behind this. */
static int add_clock(struct sampling_events *events, struct event_source source)
{
    struct open_event *clock = &events->open[events->length++];
    *clock = (struct open_event){.fd = -1};
    if (!events->encoding.hardware || !source.perf_flags)
        return 0;
    struct perf_target target = {.flags = source.perf_flags};
    struct perf_event_attr attr = perf_event_describe(&nothing, &target, true);
    attr.disabled = attr.enable_on_exec;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    clock->fd = (int)syscall(SYS_perf_event_open, &attr, source.id, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return clock->fd < 0 ? errno : 0;
}

static int add(struct sampling_events *events, struct event_source source)
{
    size_t before = events->length;
    size_t after = before + events->buffers->length + 1;
    int cause = after > events->descriptors_max ? EMFILE : 0;
    events->open = array_reserve(events->open, &events->capacity, after, sizeof *events->open);
    for (size_t i = 0; !cause && i < events->buffers->length; i++)
        cause = add_on_cpu(events, source, i);
    cause = cause ? cause : add_clock(events, source);
    if (cause)
        sampling_events_truncate(events, before);
    if (cause && cause != ESRCH)
        debug_log("profile: no sampling event on %d: %s", source.id, strerror(cause));
    return cause;
}

int sampling_events_add_thread(struct sampling_events *events, pid_t tid, unsigned flags)
{
    return add(events, (struct event_source){tid, 0, flags});
}

int sampling_events_add_cgroup(struct sampling_events *events, int folder)
{
    return add(events, (struct event_source){folder, PERF_FLAG_PID_CGROUP, 0});
}

int sampling_events_add_everything(struct sampling_events *events)
{
    int cause = add(events, (struct event_source){.id = -1});
    events->machine->sampling->on_all_cpus =
        !cause && events->encoding.hardware && !events->scope->by_cpu;
    return cause;
}

void sampling_events_close_ended(struct sampling_events *events)
{
    size_t kept = 0;
    bool ended = false;
    for (size_t i = 0; i < events->length; i++) {
        struct pollfd wait = {.fd = events->open[i].fd};
        if (i % (events->buffers->length + 1) == 0)
            ended = poll(&wait, 1, 0) > 0 && wait.revents & POLLHUP;
        if (ended)
            file_close(&events->open[i].fd);
        else
            events->open[kept++] = events->open[i];
    }
    events->length = kept;
}

/* Adds for how long the event ran since its last read. Fails if the kernel has turned it off. */
static bool add_time(struct open_event *event, uint64_t *sum)
{
    enum { VALUE, RUNNING, WORDS };
    uint64_t words[WORDS];
    if (read(event->fd, words, sizeof words) != sizeof words)
        return false;
    *sum += words[RUNNING] - MIN(words[RUNNING], event->running);
    event->running = words[RUNNING];
    return true;
}

/*
 * The clock is read before and after the others, so that the time between the reads cannot look
 * like a loss. Before Linux 6.2 it is timed apart from them at each context switch.
 */
static bool has_run(struct open_event *on_cpus, struct open_event *clock)
{
    uint64_t due = 0;
    uint64_t running = 0;
    bool has_clock = clock->fd >= 0 && add_time(clock, &due);
    bool all_on = true;
    for (struct open_event *event = on_cpus; event < clock; event++)
        all_on &= add_time(event, &running);
    if (has_clock)
        add_time(clock, &(uint64_t){0});
    return all_on && running + MILLISECOND >= due - due / 10;
}

bool sampling_events_restart(struct sampling_events *events)
{
    size_t cpus = events->buffers->length;
    bool any = false;
    for (size_t first = 0; events->encoding.hardware && first < events->length; first += cpus + 1) {
        if (has_run(&events->open[first], &events->open[first + cpus]))
            continue;
        any = true;
        for (size_t i = first; i < first + cpus; i++)
            perf_event_enable(events->open[i].fd);
    }
    return any;
}

struct sampling_events sampling_events_suspend(struct sampling_events *events)
{
    struct sampling_events old = {.open = events->open, .length = events->length};
    for (size_t i = 0; i < old.length; i++)
        if (old.open[i].fd >= 0)
            ioctl(old.open[i].fd, PERF_EVENT_IOC_DISABLE, 0);
    events->open = NULL;
    events->length = events->capacity = 0;
    return old;
}

void sampling_events_truncate(struct sampling_events *events, size_t length)
{
    while (events->length > length)
        file_close(&events->open[--events->length].fd);
    if (events->machine && length == 0)
        events->machine->sampling->on_all_cpus = false;
}

void sampling_events_free(struct sampling_events *events)
{
    sampling_events_truncate(events, 0);
    free(events->open);
    free(events->pmus);
}
