#include "collect/profile/process_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* What a file must be, besides regular. */
struct conditions {
    uint64_t inode;  /* or 0 for any */
    uid_t reader;    /* the file must be this user's, or be readable by everyone */
    bool is_known;   /* the kernel vouches that the process has mapped it, so it may be anyone's */
    bool is_jit_map; /* it must be no link, and belong to the reader or to root */
    int64_t written_since; /* since the epoch */
};

#define NOBODY ((uid_t)-1)

static bool meets(const struct stat *status, const struct conditions *wanted)
{
    /* overlayfs can put a layer's number into the top bits, which the kernel's records lack. */
    bool same_inode = !wanted->inode || (uint32_t)status->st_ino == (uint32_t)wanted->inode;
    bool is_own = status->st_uid == wanted->reader;
    bool is_new = status->st_mtim.tv_sec >= wanted->written_since / SECOND - 1;
    return S_ISREG(status->st_mode) && same_inode &&
           (wanted->is_known || is_own || status->st_mode & S_IROTH) &&
           (!wanted->is_jit_map || (is_new && (is_own || status->st_uid == 0)));
}

/* Closes `found`, which has O_PATH. With O_NONBLOCK, a lease on the file holds nothing up. */
static int open_checked(int found, const struct conditions *wanted)
{
    char link[64];
    struct stat status;
    text_format(link, sizeof link, "/proc/self/fd/%d", found);
    int fd = found >= 0 && fstat(found, &status) == 0 && meets(&status, wanted)
                 ? open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    file_close(&found);
    return fd;
}

/* Before Linux 5.6, an absolute link can lead out of that root, so only public files count. */
static int open_in_root(pid_t pid, const char *path, struct conditions wanted)
{
    char link[64];
    text_format(link, sizeof link, "/proc/%d/root", pid);
    int root = open(link, O_PATH | O_CLOEXEC);
    if (root < 0)
        return -1;
    int flags = O_PATH | O_CLOEXEC | (wanted.is_jit_map ? O_NOFOLLOW : 0);
    struct open_how how = {(unsigned)flags, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int found = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (found < 0 && (errno == ENOSYS || errno == EPERM)) {
        found = openat(root, path + (*path == '/'), flags);
        wanted.reader = wanted.reader == 0 ? NOBODY : wanted.reader;
    }
    file_close(&root);
    return open_checked(found, &wanted);
}

/*
 * A process that has exited most likely had the root of its parent. But root in a container has no
 * right to the private files of root outside.
 */
static int open_in_any_root(const struct entity *process, const char *path,
                            struct conditions wanted)
{
    enum { ANCESTORS_TRIED = 8 };
    int fd = open_in_root(process->pid, path, wanted);
    wanted.reader = wanted.reader == 0 ? NOBODY : wanted.reader;
    for (int i = 0; fd < 0 && (process = process->parent) && i < ANCESTORS_TRIED; i++)
        fd = open_in_root(process->pid, path, wanted);
    return fd >= 0 ? fd : open_in_root(getpid(), path, wanted);
}

/* Only root may follow map_files, but the user can still reach a deleted program through exe. */
int process_open_mapped_file(const struct entity *process, uint64_t start, uint64_t end,
                             const char *path, uint64_t inode)
{
    const struct conditions wanted = {inode, .is_known = true};
    char link[96];
    text_format(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid, start,
                end);
    int fd = open_checked(open(link, O_PATH | O_CLOEXEC), &wanted);
    text_format(link, sizeof link, "/proc/%d/exe", process->pid);
    fd = fd >= 0 ? fd : open_checked(open(link, O_PATH | O_CLOEXEC), &wanted);
    return fd >= 0 ? fd
                   : open_in_any_root(process, path,
                                      (struct conditions){inode, .reader = process->uid});
}

/* The last number of the line NSpid. Returns 0 if the process is gone. */
static long innermost_pid(pid_t pid)
{
    char path[64];
    char text[8192];
    text_format(path, sizeof path, "/proc/%d/status", pid);
    char *line = file_read(AT_FDCWD, path, text, sizeof text) > 0 ? strstr(text, "\nNSpid:") : NULL;
    if (!line)
        return 0;
    *strchrnul(line + 1, '\n') = '\0';
    const char *last = strrchr(line, '\t');
    return last ? strtol(last, NULL, 10) : 0;
}

/* An older map was left behind by another process that had the same PID. */
int process_open_jit_map(const struct entity *process)
{
    const struct conditions wanted = {
        .reader = process->uid, .is_jit_map = true, .written_since = process->start_time};
    char path[64];
    long inner = innermost_pid(process->pid);
    text_format(path, sizeof path, "/tmp/perf-%ld.map", inner ? inner : process->pid);
    return open_in_root(inner ? process->pid : getpid(), path, wanted);
}

int process_open_by_build_id(const struct entity *process, const unsigned char *id, size_t size)
{
    char path[PATH_MAX] = DEBUG_FOLDER "/.build-id/";
    for (size_t i = 0; i < size; i++)
        text_append(path, sizeof path, "%02x%s", id[i], i == 0 ? "/" : "");
    text_append(path, sizeof path, ".debug");
    return open_in_any_root(process, path, (struct conditions){.reader = NOBODY});
}

/* These are the places in which gdb looks. */
int process_open_debug_link(const struct entity *process, const char *path, const char *link)
{
    static const char *const places[][2] = {{"", "/.debug"}, {DEBUG_FOLDER, ""}, {"", ""}};
    const char *slash = strrchr(path, '/');
    int fd = -1;
    for (size_t i = 0; fd < 0 && slash && !strchr(link, '/') && i < COUNT_OF(places); i++) {
        char candidate[PATH_MAX];
        text_format(candidate, sizeof candidate, "%s%.*s%s/%s", places[i][0], (int)(slash - path),
                    path, places[i][1], link);
        fd = open_in_any_root(process, candidate, (struct conditions){.reader = process->uid});
    }
    return fd;
}
