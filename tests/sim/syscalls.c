/* The system calls of perf events, as the program sees them. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counting.h"
#include "preload.h"

/* Only pmctop's read_format is simulated. These are the words of such a read. */
enum { NUMBER, ENABLED, RUNNING, VALUES, WORDS_MAX = VALUES + 2 * MEMBERS_MAX };
static const uint64_t read_format =
    PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

enum { FDS_MAX = 1 << 20 };

static struct group *_Atomic group_of_fd[FDS_MAX];
static struct group *groups;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The groups stay the parent's, so a child only has descriptors to close. */
static void forget_groups(void)
{
    for (; groups; groups = groups->next)
        for (size_t i = 0; i < groups->length; i++)
            group_of_fd[groups->members[i].fd] = NULL;
    unlock();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(lock, unlock, forget_groups);
}

static struct group *find_group(int fd)
{
    return fd >= 0 && fd < FDS_MAX ? group_of_fd[fd] : NULL;
}

static ssize_t real_read(int fd, void *bytes, size_t size)
{
    FIND_NEXT(read);
    return next(fd, bytes, size);
}

static int real_close(int fd)
{
    FIND_NEXT(close);
    return next(fd);
}

static long real_syscall(long number, const long words[6])
{
    FIND_NEXT(syscall);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static int fail(int cause)
{
    errno = cause;
    return -1;
}

/* Returns 0 or an errno. */
static int advance(struct group *group)
{
    uint64_t words[WORDS_MAX];
    if (group->members[0].attr.read_format != read_format)
        return EOPNOTSUPP;
    if (real_read(group->members[0].fd, words, sizeof words) < 0)
        return errno;
    counting_advance(group, words[ENABLED], &words[VALUES]);
    return 0;
}

/* Before a group's claim changes, the groups that it competes with count their time so far. */
static void advance_rivals(const struct group *changing)
{
    const struct claim *claim = changing->claim;
    if (!claim)
        return;
    for (struct group *group = groups; group; group = group->next)
        if (group->claim && group->claim->active &&
            (claim_covers(claim, &group->target.task) ||
             claim_covers(group->claim, &changing->target.task)))
            advance(group);
}

static int add_member(const struct member *member, pid_t tid, int leader)
{
    struct group *group = leader < 0 ? calloc(1, sizeof *group) : find_group(leader);
    if (!group || member->fd >= FDS_MAX)
        abort();
    if (leader < 0) {
        group->tid = tid ? tid : gettid();
    } else if (group->enabled) {
        advance_rivals(group);
    }
    int cause = group_add(group, member);
    if (cause && leader < 0)
        free(group);
    if (cause)
        return cause;
    group_of_fd[member->fd] = group;
    if (leader >= 0)
        return 0;
    /* Only the real kernel sees the exec, so such a group claims its counters at once. */
    if (!member->attr.disabled || member->attr.enable_on_exec) {
        advance_rivals(group);
        group_set_enabled(group, true);
    }
    group->next = groups;
    groups = group;
    return 0;
}

static long open_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
                       long flags)
{
    struct member member = {.attr = *attr};
    struct perf_event_attr real = *attr;
    int cause = 0;
    if (!driver_is_software(attr)) {
        /* Only events on tasks are simulated. One that samples does so by the real clock. */
        bool samples = attr->sample_period;
        bool on_task = tid >= 0 && !((unsigned long)flags & PERF_FLAG_PID_CGROUP);
        cause =
            (samples ? on_task : cpu < 0) ? driver_find_event(attr, &member.hardware) : EOPNOTSUPP;
        real.type = PERF_TYPE_SOFTWARE;
        real.config = samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
        /* A task has such an event for each CPU, and one for each kind of core claims a counter. */
        if (samples && cpu >= (int)machine()->kind_count)
            member.attr = real;
        real.config1 = real.config2 = 0;
    }
    real.size = sizeof real;
    member.fd =
        (int)real_syscall(SYS_perf_event_open, (long[6]){(long)&real, tid, cpu, leader, flags});
    if (member.fd < 0)
        return -1;
    lock();
    cause = cause ? cause : add_member(&member, tid, leader);
    unlock();
    if (!cause)
        return member.fd;
    real_close(member.fd);
    return fail(cause);
}

static void remove_member(struct group *group, int fd)
{
    if (group->enabled)
        advance_rivals(group);
    group_of_fd[fd] = NULL;
    if (fd != group->members[0].fd) {
        group_remove(group, fd);
        return;
    }
    /* The members that outlive their leader count nothing more. */
    for (size_t i = 0; i < group->length; i++)
        group_of_fd[group->members[i].fd] = NULL;
    for (struct group **link = &groups; *link; link = &(*link)->next) {
        if (*link == group) {
            *link = group->next;
            break;
        }
    }
    if (group->claim)
        claim_free(group->claim);
    free(group->descendants);
    free(group);
}

static ssize_t read_group(struct group *group, void *bytes, size_t size)
{
    uint64_t words[WORDS_MAX] = {group->length};
    size_t needed = (VALUES + group->length) * sizeof words[0];
    int cause = advance(group);
    if (cause)
        return fail(cause);
    if (group->in_error)
        return 0;
    if (size < needed)
        return fail(ENOSPC);
    words[ENABLED] = (uint64_t)(group->time_enabled + 0.25);
    words[RUNNING] = (uint64_t)(group->time_running + 0.25);
    for (size_t i = 0; i < group->length; i++)
        words[VALUES + i] = (uint64_t)(group->members[i].value + 0.25);
    memcpy(bytes, words, needed);
    /* A trap takes the CPU's time, so this does not sleep. */
    int64_t delay = (int64_t)(machine()->read_delay * group->claim->demand.length);
    for (int64_t start = clock_now(CLOCK_MONOTONIC); clock_now(CLOCK_MONOTONIC) - start < delay;)
        continue;
    return (ssize_t)needed;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    /* A BPF program would read the dummies, so this kernel has no BPF. */
    if (number == SYS_bpf)
        return fail(ENOSYS);
    if (number != SYS_perf_event_open || !words[0])
        return real_syscall(number, words);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct perf_event_attr *attr = (const struct perf_event_attr *)words[0];
    return open_event(attr, (pid_t)words[1], (int)words[2], (int)words[3], words[4]);
}

EXPORT int prctl(int option, ...)
{
    long words[6] = {option};
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 1; i < 5; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    int result = (int)real_syscall(SYS_prctl, words);
    if (option == PR_SET_NAME && result == 0)
        claims_note_name();
    return result;
}

/* PAPI would go by the host's CPUID and read counters with rdpmc, so it does not start. */
EXPORT int PAPI_library_init(int version);
EXPORT int PAPI_library_init(int version)
{
    enum { NOT_SUPPORTED = -18 };
    (void)version;
    return NOT_SUPPORTED;
}

EXPORT const char *PAPI_strerror(int code);
EXPORT const char *PAPI_strerror(int code)
{
    (void)code;
    return "the PMU is simulated";
}

EXPORT ssize_t read(int fd, void *bytes, size_t size)
{
    struct group *group = find_group(fd);
    if (!group || !group->claim || group->members[0].attr.sample_period)
        return real_read(fd, bytes, size);
    lock();
    ssize_t result = read_group(group, bytes, size);
    unlock();
    return result;
}

/* A build with _FORTIFY_SOURCE calls this in place of read. */
EXPORT ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room);
EXPORT ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room)
{
    if (size > room)
        abort();
    return read(fd, bytes, size);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    FIND_NEXT(ioctl);
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct group *group = find_group(fd);
    if (group && fd == group->members[0].fd &&
        (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)) {
        lock();
        advance_rivals(group);
        if (group->in_error)
            advance(group);
        group_set_enabled(group, request == PERF_EVENT_IOC_ENABLE);
        unlock();
    }
    return next(fd, request, argument);
}

EXPORT int close(int fd)
{
    struct group *group = find_group(fd);
    if (group) {
        lock();
        remove_member(group, fd);
        unlock();
    }
    return real_close(fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
