#include "system/orphans.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)(time.tv_sec * SECOND + time.tv_usec * 1000);
}

struct usage usage_of_rusage(const struct rusage *from)
{
    struct usage usage = {0};
    uint64_t user = nanoseconds_of(from->ru_utime);
    uint64_t system = nanoseconds_of(from->ru_stime);
    usage_set(&usage, USAGE_CPU_TIME, user + system);
    usage_set(&usage, USAGE_USER_TIME, user);
    usage_set(&usage, USAGE_SYSTEM_TIME, system);
    usage_set(&usage, USAGE_MINOR_FAULTS, (uint64_t)from->ru_minflt);
    usage_set(&usage, USAGE_MAJOR_FAULTS, (uint64_t)from->ru_majflt);
    usage_set(&usage, USAGE_FAULTS, (uint64_t)(from->ru_minflt + from->ru_majflt));
    usage_set(&usage, USAGE_SWITCHES, (uint64_t)(from->ru_nvcsw + from->ru_nivcsw));
    return usage;
}

/* The switches are left out, since /proc has none for the children that a process waited for. */
static void add_usage(struct usage *sum, const struct rusage *more)
{
    struct usage usage = usage_of_rusage(more);
    for (enum usage_field field = 0; field < USAGE_FIELDS; field++)
        sum->values[field] += field == USAGE_SWITCHES ? 0 : usage.values[field];
}

static bool reap_one(struct orphans *orphans, pid_t except)
{
    siginfo_t child = {0};
    struct rusage usage;
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0 ||
        child.si_pid == except)
        return false;
    pthread_mutex_lock(&orphans->lock);
    bool reaped = wait4(child.si_pid, NULL, WNOHANG, &usage) > 0;
    if (reaped && !map_get(&orphans->unrelated, (uint64_t)child.si_pid))
        add_usage(&orphans->reaped, &usage);
    map_remove(&orphans->unrelated, (uint64_t)child.si_pid);
    pthread_mutex_unlock(&orphans->lock);
    return reaped;
}

void orphans_reap(struct orphans *orphans, pid_t except)
{
    while (reap_one(orphans, except))
        continue;
}

/* Only the system call gives the usage without reaping; the C library's waitid does not. */
bool orphans_add_zombie(struct usage *sum, pid_t pid)
{
    siginfo_t child = {0};
    struct rusage usage;
    if (syscall(SYS_waitid, P_PID, pid, &child, WEXITED | WNOHANG | WNOWAIT, &usage) != 0 ||
        child.si_pid == 0)
        return false;
    add_usage(sum, &usage);
    return true;
}

struct exclusion {
    struct orphans *orphans;
    pid_t pid;
};

static void add_unrelated(void *context)
{
    struct exclusion *exclusion = context;
    map_put(&exclusion->orphans->unrelated, (uint64_t)exclusion->pid, exclusion->orphans);
}

/* The lock must be released even if memory runs out, since the main thread takes it too. */
void orphans_exclude(struct orphans *orphans, pid_t pid)
{
    struct exclusion exclusion = {orphans, pid};
    pthread_mutex_lock(&orphans->lock);
    bool added = catch_out_of_memory(add_unrelated, &exclusion);
    pthread_mutex_unlock(&orphans->lock);
    if (!added)
        out_of_memory();
}
