#include "collect/profile/unwinder_process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/capabilities.h"
#include "util/file.h"
#include "util/text.h"

/* It gets copies of stacks, so it must come from whoever provided pmctop, or from root. */
static bool is_trusted(const char *path, const struct stat *pmctop)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_uid == 0 || status.st_uid == pmctop->st_uid) &&
           S_ISREG(status.st_mode) && !(status.st_mode & S_IWOTH);
}

/*
 * Looks beside pmctop, as in a build folder, and where `make install` puts it. A pmctop with file
 * capabilities trusts only the latter, since its user could link it into a folder of their own.
 */
static bool find_program(char path[PATH_MAX])
{
    static const char *const folders[] = {"", "/../libexec/" PACKAGE};
    char folder[PATH_MAX] = "";
    struct stat pmctop = {0};
    if (!getauxval(AT_SECURE) && readlink("/proc/self/exe", folder, sizeof folder - 1) > 0 &&
        stat("/proc/self/exe", &pmctop) == 0) {
        *strrchr(folder, '/') = '\0';
        for (size_t i = 0; i < COUNT_OF(folders); i++) {
            text_format(path, PATH_MAX, "%s%s/" UNWINDER_PROGRAM, folder, folders[i]);
            if (is_trusted(path, &pmctop))
                return true;
        }
    }
    text_copy(path, PATH_MAX, PKGLIBEXECDIR "/" UNWINDER_PROGRAM);
    return access(path, X_OK) == 0;
}

/* In a session of its own, the unwinder does not get the terminal's Ctrl-C and Ctrl-Z. */
static int spawn(pid_t *pid, char *path, const int descriptors[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    int cause = 0;
    for (int i = 0; i < 3 && !cause; i++) {
        cause = posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
        if (!cause)
            cause =
                posix_spawn_file_actions_adddup2(&actions, descriptors[i], UNWINDER_STREAM_FD + i);
    }
    /*
     * The unwinder starts with a capability of pmctop's, which keeps its user from attaching a
     * debugger before it has forbidden that. It would otherwise show them the stacks of others.
     */
    capabilities_pass_on(CAPABILITY_BIT(CAP_PERFMON) | CAPABILITY_BIT(CAP_SYS_ADMIN));
    if (!cause)
        cause =
            posix_spawn(pid, path, &actions, &attributes, (char *[]){path, NULL}, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static bool open_socket(int type, int *own, int *other)
{
    enum { BUFFER_SIZE = 4 << 20 }; /* the kernel lowers this to its own limit */
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *own = ends[0];
    *other = ends[1];
    setsockopt(*own, SOL_SOCKET, SO_SNDBUF, &(int){BUFFER_SIZE}, sizeof(int));
    return fcntl(*own, F_SETFL, O_NONBLOCK) == 0;
}

/* The seals keep the unwinder from shrinking the memory, which would make a read of it fatal. */
static bool open_status(struct unwinder_process *process, int *fd)
{
    *fd = memfd_create("status", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0 || ftruncate(*fd, sizeof *process->status) != 0 ||
        fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return false;
    void *status = mmap(NULL, sizeof *process->status, PROT_READ, MAP_SHARED, *fd, 0);
    process->status = status == MAP_FAILED ? NULL : status;
    return process->status != NULL;
}

bool unwinder_process_start(struct unwinder_process *process, struct error *error)
{
    char path[PATH_MAX];
    int others[3] = {-1, -1, -1};
    *process = NO_UNWINDER_PROCESS;
    if (!find_program(path))
        return error_fail(error, UNWINDER_PROGRAM " is neither beside pmctop nor in " PKGLIBEXECDIR
                                                  ". Building it needs elfutils");
    bool started = open_socket(SOCK_STREAM, &process->stream, &others[0]) &&
                   open_socket(SOCK_SEQPACKET, &process->files, &others[1]) &&
                   open_status(process, &others[2]) &&
                   (errno = spawn(&process->pid, path, others)) == 0;
    if (!started) {
        error_system(error, "cannot start %s", path);
        unwinder_process_stop(process);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        file_close(&others[i]);
    return started;
}

uint32_t unwinder_process_stop(struct unwinder_process *process)
{
    uint32_t file = process->status ? process->status->file : FILE_NONE;
    file_close(&process->stream);
    file_close(&process->files);
    /* With a launched command, the main thread may have reaped it, and its PID be another's. */
    if (process->pid && waitpid(process->pid, NULL, WNOHANG) == 0 &&
        kill(process->pid, SIGKILL) == 0)
        waitpid(process->pid, NULL, 0);
    if (process->status)
        munmap(process->status, sizeof *process->status);
    *process = NO_UNWINDER_PROCESS;
    return file;
}
