/*
 * Preloaded into pmctop, this makes calls hang as they do on a machine in trouble. They hang for as
 * long as a file named `hang` is in the working folder.
 *
 *     getpwuid_r        for uids from 60001 to 60999, as with a directory server that is down
 *     read              of /proc/$STALL_PID/cmdline, as when that address space is locked
 *     write, fdatasync  of a file whose name has ".pmc", as on a disk that does not answer
 *
 * With STALL_FLUSH set, each run of a BPF program on a CPU comes late, as when pmctop loses its
 * CPU. With STALL_SUSPEND set, the machine seems to have been suspended for an hour once a file
 * named `resumed` is in the working folder.
 */
#include <dlfcn.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

/* This is libbpf's, whose header a build without the bpf engine does not have. */
int bpf_prog_test_run_opts(int program, void *options);

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Like a call that waits in the kernel, it uses no CPU time. */
static void hang(void)
{
    while (access("hang", F_OK) == 0) {
        struct pollfd removal = {.fd = inotify_init1(IN_CLOEXEC), .events = POLLIN};
        if (inotify_add_watch(removal.fd, "hang", IN_ATTRIB) >= 0)
            poll(&removal, 1, -1);
        close(removal.fd);
    }
}

static void hang_on_file(int fd, const char *part_of_path)
{
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, part_of_path))
        hang();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* Those users are all called "late". */
int getpwuid_r(uid_t uid, struct passwd *entry, char *storage, size_t size, struct passwd **found)
{
    if (uid <= 60000 || uid >= 61000)
        return NEXT(getpwuid_r)(uid, entry, storage, size, found);
    hang();
    snprintf(storage, size, "late");
    *entry = (struct passwd){.pw_name = storage, .pw_uid = uid};
    *found = entry;
    return 0;
}

ssize_t read(int fd, void *bytes, size_t length)
{
    const char *pid = getenv("STALL_PID");
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/cmdline", pid ? pid : "none");
    hang_on_file(fd, path);
    return NEXT(read)(fd, bytes, length);
}

ssize_t write(int fd, const void *bytes, size_t length)
{
    hang_on_file(fd, ".pmc");
    return NEXT(write)(fd, bytes, length);
}

int fdatasync(int fd)
{
    hang_on_file(fd, ".pmc");
    return NEXT(fdatasync)(fd);
}

int bpf_prog_test_run_opts(int program, void *options)
{
    if (getenv("STALL_FLUSH"))
        poll(NULL, 0, 10);
    return NEXT(bpf_prog_test_run_opts)(program, options);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = NEXT(clock_gettime)(clock, time);
    if (clock == CLOCK_BOOTTIME && getenv("STALL_SUSPEND") && access("resumed", F_OK) == 0)
        time->tv_sec += 3600;
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
