#include "collect/profile/sampling.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "collect/hints.h"
#include "collect/permission_fixes.h"
#include "collect/profile/attachment.h"
#include "collect/profile/sample_queue.h"
#include "collect/profile/sampled_event.h"
#include "collect/profile/sampling_period.h"
#include "util/alloc.h"
#include "util/debug_log.h"

/* The buffers are read at least this often, to open the files of processes while they live. */
#define READ_INTERVAL (250 * MILLISECOND)
#define EXPIRY_INTERVAL (2 * SECOND)

/* A shorter gap in the sampling misses less than the time between two samples does by default. */
#define UNMARKED_GAP_MAX (10 * MILLISECOND)

struct sampling {
    const struct sampling_setup *setup;
    struct procfs *proc;
    struct perf_buffers buffers;
    struct sampling_events events;
    struct sampling_period period; /* if `events` has one */
    struct attachment attachment;
    struct code_files files;
    struct sampled_processes processes;
    struct kallsyms kernel;
    struct unwinder_client unwinder;
    struct sample_queue queue;

    struct profile_info info; /* what holds for every interval */
    struct profile_builder profile;
    int64_t interval_start;
    int64_t read_at;
    bool is_outdated;

    /* Of all records so far. A lost record is taken to have had their average weight. */
    uint64_t records;
    uint64_t weight;
};

static void take_sample(struct sampling *sampling, const struct sample_record *record)
{
    /* The idle task has the PID 0, as has a task outside of pmctop's PID namespace. */
    if ((pid_t)record->pid <= 0 || (pid_t)record->tid <= 0)
        return;
    struct sampled_process *process =
        sampled_processes_get_wanted(&sampling->processes, (pid_t)record->pid);
    if (!process || !attachment_wants_sample(&sampling->attachment, process->entity, record))
        return;
    uint64_t weight = sampling->events.period ? sampling->events.period : record->period;
    sampling->weight += weight;
    sample_queue_add(&sampling->queue, process, record, weight);
}

static void take_loss(struct sampling *sampling, const struct lost_record *record)
{
    struct profile_info *info = &sampling->profile.profile->info;
    info->lost_samples += record->count;
    info->lost_weight += record->count * (sampling->weight / sampling->records);
    sampled_processes_distrust_mappings(&sampling->processes);
}

static void take_record(void *context, const struct perf_event_header *record)
{
    struct sampling *sampling = context;
    const void *whole = record;
    sampling->records++;
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(sampling, whole);
    else if (record->type == PERF_RECORD_LOST)
        take_loss(sampling, whole);
    else if (record->type == PERF_RECORD_THROTTLE)
        sampling->profile.profile->info.flags |= PROFILE_THROTTLED;
    else if (attachment_follow(&sampling->attachment, record))
        sampled_processes_follow(&sampling->processes, record);
}

/* Returns false if a buffer was full. */
static bool take_records(struct sampling *sampling)
{
    sampling->read_at = sampling->processes.now = clock_read(CLOCK_MONOTONIC);
    if (perf_buffers_read(&sampling->buffers, take_record, sampling))
        return true;
    sampling->profile.profile->info.flags |= PROFILE_PARTIAL;
    sampled_processes_distrust_mappings(&sampling->processes);
    return false;
}

/* The kernel cannot change the period of the events that tasks have inherited. */
static void change_period(struct sampling *sampling)
{
    struct sampling_events old = sampling_events_suspend(&sampling->events);
    take_records(sampling);
    sampling->events.period = sampling->period.events;
    attachment_reopen(&sampling->attachment);
    int64_t gap = clock_read(CLOCK_MONOTONIC) - sampling->read_at;
    debug_log("profile: the period is now %" PRIu64 ", after a gap of %.1f ms",
              sampling->events.period, 1e3 * clock_seconds(gap));
    if (gap > UNMARKED_GAP_MAX)
        sampling->profile.profile->info.flags |= PROFILE_PARTIAL;
    sampled_processes_distrust_mappings(&sampling->processes);
    sampling_events_free(&old);
}

static void read_buffers(struct sampling *sampling)
{
    bool had_room = take_records(sampling);
    int64_t now = sampling->read_at;
    size_t samples = MAX(sampling->buffers.most_samples, had_room ? 0 : (size_t)BURST_SAMPLES);
    if (sampling->events.period && sampling_period_review(&sampling->period, samples, now))
        change_period(sampling);
    if (now - sampling->files.now < EXPIRY_INTERVAL)
        return;
    sampling_events_close_ended(&sampling->events);
    sampled_processes_expire(&sampling->processes, unwinder_client_forget_space,
                             &sampling->unwinder);
    code_files_expire(&sampling->files, now, unwinder_client_forget_file, &sampling->unwinder);
}

/* Waits for work until `deadline`, and does it. Returns whether `fd` is readable. */
static bool work_once(struct sampling *sampling, int fd, int64_t deadline, uint64_t sample_limit)
{
    struct pollfd waits[2 + UNWINDER_WAITS] = {{fd, POLLIN, 0},
                                               {sampling->buffers.epoll, POLLIN, 0}};
    int64_t read_due = sampling->read_at + READ_INTERVAL;
    struct timespec timeout =
        clock_timespec(MAX(MIN(deadline, read_due) - clock_read(CLOCK_MONOTONIC), 0));
    unwinder_client_waits(&sampling->unwinder, deadline < INT64_MAX, waits + 2);
    ppoll(waits, COUNT_OF(waits), &timeout, NULL);
    if (waits[1].revents || clock_read(CLOCK_MONOTONIC) >= read_due)
        read_buffers(sampling);
    unwinder_client_exchange(&sampling->unwinder);
    sample_queue_remove(&sampling->queue, sample_limit, &sampling->profile);
    return waits[0].revents;
}

void sampling_run(struct sampling *sampling, int fd)
{
    while (!work_once(sampling, fd, INT64_MAX, UINT64_MAX))
        continue;
}

/* Writes the most important thing that the profiles lack, if they lack anything. */
static void write_notice(const struct sampling *sampling, char text[NOTICE_SIZE])
{
    const struct sampling_setup *setup = sampling->setup;
    int refusal = sampling->attachment.refusal;
    struct fix privilege = fix_for_privilege(&setup->machine, setup->program, "PERFMON SYS_PTRACE");
    if (refusal == EACCES || refusal == EPERM)
        text_format(text, NOTICE_SIZE, "Only your own processes can be sampled. Fix: %s",
                    privilege.command);
    else if (refusal == EMFILE || sampling->files.ran_out)
        hint_on_descriptors("is too low for the whole profile", text);
    else if (refusal)
        text_format(text, NOTICE_SIZE, "Some threads cannot be sampled: %s.", strerror(refusal));
    else if (sampling->unwinder.problem.kind != ERROR_NONE)
        text_copy(text, NOTICE_SIZE, sampling->unwinder.problem.message);
    else if (sampling->processes.maps_denied)
        text_format(text, NOTICE_SIZE, "The code of some processes cannot be read. Fix: %s",
                    privilege.command);
    else if (sampling->kernel.length == 0 && !(sampling->info.flags & PROFILE_USER_ONLY))
        text_copy(text, NOTICE_SIZE,
                  "The kernel hides the names of its functions. Fix: run as root, with "
                  "kernel.kptr_restrict below 2");
}

struct profile *sampling_end_interval(struct sampling *sampling, const pid_t *pids,
                                      size_t pid_count, int64_t deadline)
{
    struct sample_queue *queue = &sampling->queue;
    struct attachment *attachment = &sampling->attachment;
    struct profile_info *info = &sampling->profile.profile->info;
    read_buffers(sampling);
    info->duration = sampling->read_at - sampling->interval_start;
    sampling->interval_start = sampling->read_at;
    sampling->is_outdated = perf_buffers_are_outdated(&sampling->buffers);
    bool was_displaced = !sampling->is_outdated && sampling_events_restart(&sampling->events);
    /* An event that is off does not report mappings either. */
    if (was_displaced)
        sampled_processes_distrust_mappings(&sampling->processes);
    bool missed_process = attachment_end_interval(attachment, pids, pid_count);
    missed_process |= sampling->processes.identity.in_doubt;
    sampling->processes.identity.in_doubt = false;

    uint64_t last_sample = queue->added;
    sample_queue_remove(queue, last_sample, &sampling->profile);
    while (queue->removed < last_sample && clock_read(CLOCK_MONOTONIC) < deadline)
        work_once(sampling, -1, deadline, last_sample);

    if (queue->removed < last_sample)
        info->flags |= PROFILE_LATE;
    if (attachment->refusal || missed_process || sampling->is_outdated)
        info->flags |= PROFILE_PARTIAL;
    /* For lack of memory or descriptors, a process that is wanted may have seemed to be gone. */
    if (!procfs_check(sampling->proc, &(struct error){0}))
        info->flags |= PROFILE_PARTIAL;
    sampling->proc->shortage = (struct error){0};
    write_notice(sampling, info->notice);
    if (was_displaced) {
        info->flags |= PROFILE_PARTIAL;
        text_copy(info->notice, sizeof info->notice,
                  "Another tool took the profile's counter. Fix: end that tool, or use "
                  "--profile-event task-clock");
    }
    struct profile *profile = profile_builder_finish(&sampling->profile);
    profile_builder_init(&sampling->profile, &sampling->info);
    return profile;
}

static void read_kernel_symbols(struct sampling *sampling)
{
    FILE *file = sampling->info.flags & PROFILE_USER_ONLY ? NULL : fopen("/proc/kallsyms", "re");
    if (!file)
        return;
    char buffer[16 << 10];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    kallsyms_read(&sampling->kernel, file);
    fclose(file);
}

static bool start(struct sampling *sampling, const struct profile_request *request,
                  struct error *error)
{
    const struct sampling_setup *setup = sampling->setup;
    struct profile_info *info = &sampling->info;
    char text[NOTICE_SIZE];
    if (setup->machine.open_errno && setup->machine.open_errno != EBUSY) {
        hint_on_open_error(&setup->machine, setup->program, text);
        return error_fail(error, "cannot take samples. %s", text);
    }
    /* The kernel lowers this limit by itself when samples take too long. */
    long allowed = procfs_read_setting(sampling->proc, "perf_event_max_sample_rate");
    info->frequency =
        (unsigned)MIN((long)request->frequency, allowed > 0 ? allowed : FREQUENCY_MAX);
    uint64_t period = sampled_event_least_period(setup->events, request->event);
    /* A buffer should hold the samples of a second, so that its reader seldom has to wake. */
    unsigned samples = MAX(info->frequency, period ? BURST_SAMPLES : 0U);
    if (!perf_buffers_open(&sampling->buffers, samples, error))
        return false;
    size_t left = setup->descriptors - MIN(setup->descriptors, sampling->buffers.length);
    sampling->files.descriptors_max = left / 2;
    sampling->events =
        (struct sampling_events){&setup->machine, setup->scope,    &sampling->buffers,
                                 left / 2,        info->frequency, .period = period};
    if (!sampled_event_choose(&sampling->events, setup->events, setup->run, request->event, info,
                              error))
        return false;
    unwinder_client_open(&sampling->unwinder, &sampling->files,
                         setup->scope->command ? setup->scope->orphans : NULL);
    read_kernel_symbols(sampling);
    sampling->interval_start = sampling->read_at = clock_read(CLOCK_MONOTONIC);
    sampling->period = sampling_period_start(period, info->frequency, sampling->read_at);
    if (attachment_open(&sampling->attachment))
        return true;
    write_notice(sampling, text);
    return error_fail(error, "cannot take samples. %s", text);
}

struct sampling *sampling_open(const struct sampling_setup *setup,
                               const struct profile_request *request, struct profile_info *info,
                               struct error *error)
{
    *info = (struct profile_info){"task_clock", .in_nanoseconds = true, request->frequency,
                                  request->target};
    struct procfs *proc = procfs_open("/proc", error);
    if (!proc)
        return NULL;
    struct sampling *sampling = xcalloc(1, sizeof *sampling);
    sampling->setup = setup;
    sampling->proc = proc;
    sampling->info = *info;
    sampling->buffers.epoll = -1;
    sampling->files.now = clock_read(CLOCK_MONOTONIC);
    sampling->unwinder = (struct unwinder_client){&sampling->files, .process = NO_UNWINDER_PROCESS};
    sampling->attachment =
        (struct attachment){request->target, &sampling->events, .processes = &sampling->processes};
    sampled_processes_init(&sampling->processes, proc, setup->scope, &sampling->files);
    sampling->processes.identity_matters =
        scope_is_selective(setup->scope) || grouping_is_sums(request->target.grouping);
    enum grouping grouping = request->target.grouping;
    if (setup->scope->name_count > 0 || grouping == GROUP_PROGRAM || grouping == GROUP_CONTAINER)
        sampling->processes.identity.names = name_lookup_new("/proc", setup->program_rules);
    sampling->processes.is_wanted = attachment_wants;
    sampling->processes.context = &sampling->attachment;
    sample_queue_init(&sampling->queue, &sampling->processes, &sampling->unwinder,
                      &sampling->kernel);
    bool started = start(sampling, request, error);
    *info = sampling->info;
    profile_builder_init(&sampling->profile, info);
    if (started)
        return sampling;
    sampling_close(sampling);
    return NULL;
}

void sampling_close(struct sampling *sampling)
{
    if (!sampling)
        return;
    sampling_events_free(&sampling->events);
    perf_buffers_close(&sampling->buffers);
    profile_release(profile_builder_finish(&sampling->profile));
    sample_queue_free(&sampling->queue);
    unwinder_client_close(&sampling->unwinder);
    kallsyms_free(&sampling->kernel);
    sampled_processes_free(&sampling->processes);
    attachment_free(&sampling->attachment);
    code_files_free(&sampling->files);
    procfs_close(sampling->proc);
    free(sampling);
}

bool sampling_is_outdated(const struct sampling *sampling)
{
    return sampling->is_outdated;
}

pid_t sampling_unwinder(const struct sampling *sampling)
{
    return sampling->unwinder.process.pid;
}
