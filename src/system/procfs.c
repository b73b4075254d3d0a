#include "system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

enum { PATH_SIZE = 64, STAT_ATTEMPTS = 100 };

static bool shows_own_namespace(const struct procfs *proc)
{
    char self[PATH_SIZE] = "";
    uint64_t pid;
    return readlinkat(proc->fd, "self", self, sizeof self - 1) > 0 &&
           text_to_unsigned(self, INT_MAX, &pid) && (pid_t)pid == getpid();
}

struct procfs *procfs_open(const char *root, struct error *error)
{
    struct procfs *proc = xcalloc(1, sizeof *proc);
    proc->clock = clock_read;
    proc->fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (proc->fd >= 0 && shows_own_namespace(proc))
        return proc;
    if (proc->fd < 0)
        error_system(error, "cannot open %s", root);
    else
        error_fail(
            error,
            "%s is not mounted, or belongs to another PID namespace. Fix: mount -t proc proc %s",
            root, root);
    procfs_close(proc);
    return NULL;
}

void procfs_close(struct procfs *proc)
{
    if (proc)
        file_close(&proc->fd);
    free(proc);
}

bool procfs_note_failure(struct procfs *proc, const char *path)
{
    return error_is_shortage(errno) && error_system(&proc->shortage, "cannot read /proc/%s", path);
}

bool procfs_check(const struct procfs *proc, struct error *error)
{
    return error_pass(error, &proc->shortage);
}

ssize_t procfs_read_file(struct procfs *proc, const char *path, char *text, size_t size)
{
    ssize_t length = file_read(proc->fd, path, text, size);
    if (length < 0)
        procfs_note_failure(proc, path);
    return length;
}

long procfs_read_setting(struct procfs *proc, const char *name)
{
    char path[PATH_SIZE];
    char text[32];
    text_format(path, sizeof path, "sys/kernel/%s", name);
    procfs_read_file(proc, path, text, sizeof text);
    return strtol(text, NULL, 10);
}

ssize_t procfs_read(struct procfs *proc, pid_t pid, pid_t tid, const char *name, char *text,
                    size_t size)
{
    char path[PATH_SIZE];
    if (tid)
        text_format(path, sizeof path, "%d/task/%d/%s", pid, tid, name);
    else
        text_format(path, sizeof path, "%d/%s", pid, name);
    return procfs_read_file(proc, path, text, size);
}

/* `faults` and `ticks` point into a stat line: minor and major faults lie two fields apart. */
static struct usage usage_from(const uint64_t *faults, const uint64_t *ticks, uint64_t tick)
{
    struct usage usage = {0};
    usage_set(&usage, USAGE_CPU_TIME, (ticks[0] + ticks[1]) * tick);
    usage_set(&usage, USAGE_USER_TIME, ticks[0] * tick);
    usage_set(&usage, USAGE_SYSTEM_TIME, ticks[1] * tick);
    usage_set(&usage, USAGE_MINOR_FAULTS, faults[0]);
    usage_set(&usage, USAGE_MAJOR_FAULTS, faults[2]);
    usage_set(&usage, USAGE_FAULTS, faults[0] + faults[2]);
    return usage;
}

bool procfs_parse_stat(const char *text, struct procfs_stat *stat)
{
    /* Numbered as in proc(5). */
    enum { PPID = 4, FLAGS = 9, MINFLT, CMINFLT, UTIME = 14, STIME, CUTIME };
    enum { THREADS = 20, STARTTIME = 22, VSIZE, SIGIGNORE = 33, PROCESSOR = 39 };
    enum { BLKIO_TICKS = 42, GUEST_TIME };
    enum { PF_EXITING = 0x4, PF_KTHREAD = 0x00200000 };

    /* The name may hold anything, parentheses too, but nothing after it does. */
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;
    char state = close[2];
    const char *at = close + 3;
    uint64_t field[GUEST_TIME + 1];
    for (int i = PPID; i <= GUEST_TIME; i++) {
        char *end;
        field[i] = strtoull(at, &end, 10);
        if (end == at && i <= PROCESSOR)
            return false;
        at = end;
    }

    uint64_t tick = (uint64_t)(SECOND / sysconf(_SC_CLK_TCK));
    *stat = (struct procfs_stat){
        .zombie = state == 'Z' || state == 'X',
        .exiting = field[FLAGS] & PF_EXITING,
        .state = state == 'R'                   ? STATE_RUNNABLE
                 : state == 'D'                 ? STATE_BLOCKED
                 : state == 'T' || state == 't' ? STATE_STOPPED
                                                : STATE_SLEEPING,
        .kernel_thread = field[FLAGS] & PF_KTHREAD,
        .ignores_children = field[SIGIGNORE] & 1U << (SIGCHLD - 1),
        .mostly_at_user_level = field[UTIME] > field[STIME],
        .runs_guest = field[GUEST_TIME] > 0,
        .ppid = (pid_t)field[PPID],
        .threads = (long)field[THREADS],
        .cpu = (unsigned)field[PROCESSOR],
        .start = (int64_t)(field[STARTTIME] * tick),
        .block_io_wait = field[BLKIO_TICKS] * tick,
        .vsz = field[VSIZE],
        .usage = usage_from(&field[MINFLT], &field[UTIME], tick),
        .children = usage_from(&field[CMINFLT], &field[CUTIME], tick),
    };
    text_copy(stat->name, MIN(sizeof stat->name, (size_t)(close - open)), open + 1);
    return true;
}

bool procfs_read_stat(struct procfs *proc, pid_t pid, pid_t tid, struct procfs_stat *stat)
{
    char text[1024];
    /*
     * A task that is being torn down reads as having no threads, and zero for most else. If that
     * task is a main thread that an exec has just replaced, the next read finds its successor,
     * which another exec may be replacing in turn.
     */
    for (int attempt = 0; attempt < STAT_ATTEMPTS; attempt++) {
        if (procfs_read(proc, pid, tid, "stat", text, sizeof text) <= 0 ||
            !procfs_parse_stat(text, stat))
            return false;
        if (stat->threads > 0)
            return true;
    }
    return false;
}

bool procfs_read_owner(struct procfs *proc, pid_t pid, struct procfs_owner *owner)
{
    /* The directory belongs to the effective user; its files to root if it is not dumpable. */
    char path[PATH_SIZE];
    struct stat directory;
    struct stat file;
    text_format(path, sizeof path, "%d", pid);
    if (fstatat(proc->fd, path, &directory, 0) != 0)
        return procfs_note_failure(proc, path);
    text_append(path, sizeof path, "/stat");
    if (fstatat(proc->fd, path, &file, 0) != 0)
        return procfs_note_failure(proc, path);
    *owner = (struct procfs_owner){directory.st_uid, directory.st_uid == file.st_uid};
    return true;
}

bool procfs_read_times(struct procfs *proc, pid_t pid, pid_t tid, struct usage *usage)
{
    char text[96];
    char *at = text;
    if (procfs_read(proc, pid, tid, "schedstat", text, sizeof text) <= 0)
        return false;
    usage_set(usage, USAGE_CPU_TIME, strtoull(at, &at, 10));
    usage_set(usage, USAGE_WAIT_TIME, strtoull(at, &at, 10));
    return true;
}

/* Finds the line "KEY: NUMBER", with any blanks around the colon. */
static bool find_number(const char *text, const char *key, uint64_t *number)
{
    size_t length = strlen(key);
    for (const char *line = strchr(text, '\n'); line; line = strchr(line, '\n')) {
        line++;
        if (strncmp(line, key, length) != 0)
            continue;
        const char *colon = line + length + strspn(line + length, " ");
        if (*colon == ':') {
            *number = strtoull(colon + 1, NULL, 10);
            return true;
        }
    }
    return false;
}

bool procfs_read_switches(struct procfs *proc, pid_t pid, pid_t tid, struct usage *usage)
{
    char text[8192];
    uint64_t switches;
    uint64_t more;
    if (procfs_read(proc, pid, tid, "sched", text, sizeof text) > 0) {
        /* The file begins with the task's name, which could pose as a line of its own. */
        const char *body = strstr(text, "\n--------------------");
        if (!body || !find_number(body, "nr_switches", &switches))
            return false;
        usage_set(usage, USAGE_SWITCHES, switches);
        if (find_number(body, "se.nr_migrations", &more))
            usage_set(usage, USAGE_MIGRATIONS, more);
        return true;
    }
    if (procfs_read(proc, pid, tid, "status", text, sizeof text) <= 0 ||
        !find_number(text, "voluntary_ctxt_switches", &switches) ||
        !find_number(text, "nonvoluntary_ctxt_switches", &more))
        return false;
    usage_set(usage, USAGE_SWITCHES, switches + more);
    return true;
}

bool procfs_read_status(struct procfs *proc, pid_t pid, const char *key, uint64_t *number)
{
    char text[8192];
    return procfs_read(proc, pid, 0, "status", text, sizeof text) > 0 &&
           find_number(text, key, number);
}

static void note_thread(pid_t tid, void *last)
{
    *(pid_t *)last = tid;
}

/* This reads statm, since the RSS in the stat file leaves out what each CPU has yet to add. */
struct memory procfs_memory(struct procfs *proc, pid_t pid, const struct procfs_stat *stat,
                            bool swap)
{
    struct memory memory = MEMORY_ALL_UNKNOWN;
    char text[128];
    char *rest = text;
    uint64_t kilobytes;
    if (stat->kernel_thread)
        return (struct memory){{0}};
    /* A main thread that has ended shows no memory, so another thread is asked. */
    if (stat->zombie)
        procfs_list(proc, pid, note_thread, &pid);
    procfs_read(proc, pid, 0, "statm", text, sizeof text);
    uint64_t pages = strtoull(rest, &rest, 10);
    if (pages == 0)
        return memory;
    memory.bytes[MEMORY_VSZ] = pages * (uint64_t)sysconf(_SC_PAGESIZE);
    memory.bytes[MEMORY_RSS] = strtoull(rest, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (swap && procfs_read_status(proc, pid, "VmSwap", &kilobytes))
        memory.bytes[MEMORY_SWAP] = kilobytes * 1024;
    return memory;
}

struct focused_memory procfs_focus(struct procfs *proc, pid_t pid)
{
    char text[8192];
    struct focused_memory kilobytes;
    if (procfs_read(proc, pid, 0, "status", text, sizeof text) <= 0 ||
        !find_number(text, "VmRSS", &kilobytes.rss) ||
        !find_number(text, "VmHWM", &kilobytes.peak) ||
        !find_number(text, "VmSwap", &kilobytes.swap))
        return (struct focused_memory){0};
    return (struct focused_memory){pid, kilobytes.rss * 1024, kilobytes.peak * 1024,
                                   kilobytes.swap * 1024};
}

int64_t procfs_cpu_time(const struct procfs *proc, pid_t pid)
{
    /*
     * The kernel's id for the scheduler clock of a process. clock_getcpuclockid builds the same,
     * and spends a second system call on checking it.
     */
    enum { CPUCLOCK_SCHED = 2 };
    return proc->clock((clockid_t)(~(unsigned)pid << 3 | CPUCLOCK_SCHED));
}

bool procfs_list(struct procfs *proc, pid_t pid, procfs_visitor *visit, void *context)
{
    char path[PATH_SIZE] = ".";
    if (pid)
        text_format(path, sizeof path, "%d/task", pid);
    return procfs_list_folder(proc, path, visit, context);
}

bool procfs_list_folder(struct procfs *proc, const char *path, procfs_visitor *visit, void *context)
{
    DIR *folder = file_open_folder(proc->fd, path);
    if (!folder)
        return procfs_note_failure(proc, path);
    for (const char *name; (name = file_next_name(folder));) {
        uint64_t id;
        if (text_to_unsigned(name, INT_MAX, &id))
            visit((pid_t)id, context);
    }
    bool whole = errno == 0 || procfs_note_failure(proc, path);
    closedir(folder);
    return whole;
}

unsigned procfs_usage_fields(struct procfs *proc)
{
    pid_t self = getpid();
    struct procfs_stat stat = {0};
    procfs_read_stat(proc, self, 0, &stat);
    procfs_read_switches(proc, self, self, &stat.usage);
    /* A kernel that keeps no scheduler statistics has the file, and writes "0 0 0" in it. */
    char text[96];
    if (procfs_read(proc, self, self, "schedstat", text, sizeof text) > 0 &&
        strcmp(text, "0 0 0\n") != 0)
        usage_set(&stat.usage, USAGE_WAIT_TIME, 0);
    unsigned fields = stat.usage.known;
    if (usage_has(&stat.usage, USAGE_WAIT_TIME))
        fields |= 1U << USAGE_THROTTLED_TIME;
    if (procfs_read_setting(proc, "task_delayacct") == 1)
        fields |= 1U << USAGE_IO_WAIT_TIME;
    return fields;
}

/* The file reads "0.52 0.58 0.59 3/171 25796", with a point in every locale. */
struct procfs_load procfs_read_load(struct procfs *proc)
{
    char text[128];
    char *at = text;
    procfs_read_file(proc, "loadavg", text, sizeof text);
    const char *slash = strchr(text, '/');
    const char *before_runnable = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    if (!before_runnable)
        return (struct procfs_load){0};
    long whole = strtol(at, &at, 10);
    long hundredths = *at == '.' ? strtol(at + 1, NULL, 10) : 0;
    return (struct procfs_load){(double)whole + (double)hundredths / 100,
                                strtol(before_runnable, NULL, 10),
                                strtol(strrchr(text, ' '), NULL, 10)};
}

bool procfs_hides_processes(struct procfs *proc)
{
    char text[16];
    return procfs_read(proc, 1, 0, "stat", text, sizeof text) < 0;
}
