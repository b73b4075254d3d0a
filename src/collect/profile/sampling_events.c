#include "collect/profile/sampling_events.h"

#include <errno.h>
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

enum { PRECISION_MAX = 3 };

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
    static const struct encoding nothing = {.type = PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};
    unsigned cpu = events->buffers->buffers[buffer].cpu;
    const struct encoding *encoding =
        scope_has_cpu(events->scope, cpu) ? &events->encoding : &nothing;
    struct perf_target target = {.flags = pmu_support_flags(events->machine) | source.perf_flags,
                                 .pmu = encoding->hardware ? events->pmus[buffer] : 0};
    struct perf_event_attr attr = perf_event_describe(encoding, &target, true);
    attr.disabled = !enabled;
    /* An event that took turns on the PMU would miss a share of the events, and not say so. */
    attr.pinned = encoding->hardware;
    attr.precise_ip = (encoding->hardware ? events->precision : 0) & PRECISION_MAX;
    attr.read_format = 0;
    attr.freq = 1;
    attr.sample_freq = events->frequency;
    attr.sample_type = SAMPLE_FIELDS | SAMPLE_USER_FIELDS;
    attr.sample_regs_user = UNWIND_REGISTER_MASK;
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

int sampling_events_choose(struct sampling_events *events, const struct encoding *encoding)
{
    const struct perf_buffers *buffers = events->buffers;
    const struct pmu_support *machine = events->machine;
    events->encoding = *encoding;
    events->precision = encoding->hardware ? PRECISION_MAX : 0;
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
    if (events->length >= events->descriptors_max)
        return EMFILE;
    events->open =
        array_reserve(events->open, &events->capacity, events->length + 1, sizeof *events->open);
    int fd = open_event(events, source, buffer, !(source.perf_flags & PERF_ON_EXEC));
    if (fd < 0)
        return errno;
    events->open[events->length++] = (struct pollfd){.fd = fd};
    bool ready = ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->buffers->buffers[buffer].fd) == 0 &&
                 ioctl(fd, PERF_EVENT_IOC_ID, &events->last_id) == 0;
    return ready ? 0 : errno;
}

static int add(struct sampling_events *events, struct event_source source)
{
    size_t before = events->length;
    int cause = 0;
    for (size_t i = 0; !cause && i < events->buffers->length; i++)
        cause = add_on_cpu(events, source, i);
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
    return add(events, (struct event_source){.id = -1});
}

void sampling_events_close_ended(struct sampling_events *events)
{
    if (poll(events->open, events->length, 0) <= 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < events->length; i++) {
        if (events->open[i].revents & POLLHUP)
            close(events->open[i].fd);
        else
            events->open[kept++] = events->open[i];
    }
    events->length = kept;
}

void sampling_events_truncate(struct sampling_events *events, size_t length)
{
    while (events->length > length)
        close(events->open[--events->length].fd);
}

void sampling_events_free(struct sampling_events *events)
{
    sampling_events_truncate(events, 0);
    free(events->open);
    free(events->pmus);
}
