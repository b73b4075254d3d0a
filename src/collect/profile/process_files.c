#include "collect/profile/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* The PID of pmctop's own root, for open_in_root. */
enum { OWN_ROOT = 0 };

/* What a file must be, besides regular. Zeros set no condition. */
struct conditions {
    uint64_t inode;
    bool must_be_readable; /* by everyone, or by `reader` as its owner */
    uid_t reader;
    int64_t written_since; /* since the epoch */
};

static bool meets(const struct stat *status, const struct conditions *wanted)
{
    /* overlayfs can put a layer's number into the top bits, which the kernel's records lack. */
    bool same_inode = !wanted->inode || (uint32_t)status->st_ino == (uint32_t)wanted->inode;
    bool readable =
        !wanted->must_be_readable || status->st_mode & S_IROTH || status->st_uid == wanted->reader;
    return S_ISREG(status->st_mode) && same_inode && readable &&
           status->st_mtim.tv_sec >= (wanted->written_since ? wanted->written_since / SECOND - 1
                                                            : status->st_mtim.tv_sec);
}

/* With O_NONBLOCK, a lease on the file does not hold up the open. */
static int open_checked(const char *path, const struct conditions *wanted)
{
    char link[64];
    struct stat status;
    int found = open(path, O_PATH | O_CLOEXEC);
    text_format(link, sizeof link, "/proc/self/fd/%d", found);
    int fd = found >= 0 && fstat(found, &status) == 0 && meets(&status, wanted)
                 ? open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    file_close(&found);
    return fd;
}

static int open_in_root(pid_t pid, const char *path, const struct conditions *wanted)
{
    char rooted[PATH_MAX + 32];
    text_format(rooted, sizeof rooted, "/proc/%d/root%s", pid, path);
    return *path == '/' ? open_checked(pid == OWN_ROOT ? path : rooted, wanted) : -1;
}

/* A process that has exited most likely had the root of its parent. */
static int open_in_any_root(const struct entity *process, const char *path,
                            const struct conditions *wanted)
{
    enum { ANCESTORS_TRIED = 8 };
    int fd = -1;
    for (int i = 0; fd < 0 && process && i < ANCESTORS_TRIED; i++, process = process->parent)
        fd = open_in_root(process->pid, path, wanted);
    return fd >= 0 ? fd : open_in_root(OWN_ROOT, path, wanted);
}

/* Only root may follow map_files, but the user can still reach a deleted program through exe. */
int process_open_mapped_file(const struct entity *process, uint64_t start, uint64_t end,
                             const char *path, uint64_t inode)
{
    const struct conditions wanted = {.inode = inode};
    char link[96];
    text_format(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid, start,
                end);
    int fd = open_checked(link, &wanted);
    text_format(link, sizeof link, "/proc/%d/exe", process->pid);
    fd = fd >= 0 ? fd : open_checked(link, &wanted);
    return fd >= 0 ? fd : open_in_any_root(process, path, &wanted);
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
    const struct conditions wanted = {0, true, process->uid, process->start_time};
    char path[64];
    long inner = innermost_pid(process->pid);
    text_format(path, sizeof path, "/tmp/perf-%ld.map", inner ? inner : process->pid);
    return open_in_root(inner ? process->pid : OWN_ROOT, path, &wanted);
}

int process_open_by_build_id(const struct entity *process, const unsigned char *id, size_t size)
{
    char path[PATH_MAX] = DEBUG_FOLDER "/.build-id/";
    for (size_t i = 0; i < size; i++)
        text_append(path, sizeof path, "%02x%s", id[i], i == 0 ? "/" : "");
    text_append(path, sizeof path, ".debug");
    return open_in_any_root(process, path, &(struct conditions){0, true, (uid_t)-1, 0});
}

/* These are the places in which gdb looks. */
int process_open_debug_link(const struct entity *process, const char *path, const char *link,
                            uid_t owner)
{
    static const char *const places[][2] = {{"", "/.debug"}, {DEBUG_FOLDER, ""}, {"", ""}};
    /* Any user can map one of root's files, so that gives no right to root's other files. */
    const struct conditions wanted = {0, true, owner == process->uid ? owner : (uid_t)-1, 0};
    const char *slash = strrchr(path, '/');
    int fd = -1;
    for (size_t i = 0; fd < 0 && slash && !strchr(link, '/') && i < COUNT_OF(places); i++) {
        char candidate[PATH_MAX];
        text_format(candidate, sizeof candidate, "%s%.*s%s/%s", places[i][0], (int)(slash - path),
                    path, places[i][1], link);
        fd = open_in_any_root(process, candidate, &wanted);
    }
    return fd;
}
