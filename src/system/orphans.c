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

static void add_usage(struct usage *sum, const struct rusage *more)
{
    sum->values[USAGE_CPU_TIME] += nanoseconds_of(more->ru_utime) + nanoseconds_of(more->ru_stime);
    sum->values[USAGE_USER_TIME] += nanoseconds_of(more->ru_utime);
    sum->values[USAGE_SYSTEM_TIME] += nanoseconds_of(more->ru_stime);
    sum->values[USAGE_MINOR_FAULTS] += (uint64_t)more->ru_minflt;
    sum->values[USAGE_MAJOR_FAULTS] += (uint64_t)more->ru_majflt;
    sum->values[USAGE_FAULTS] += (uint64_t)(more->ru_minflt + more->ru_majflt);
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
