/*
 * Stands between pmctop and each call that allocates, opens, reads or writes, through the linker's
 * --wrap. A call is known by its name and its callers.
 *
 *     FAULT_LOG=FILE   adds a line for each call, "NAME@ADDRESS,ADDRESS..."
 *     FAULT='N CALL'   fails the Nth such call, and logs only that one
 *
 * At the exit it logs "leak N" for each descriptor that was left open.
 */
#include <bpf/bpf.h>
#include <curses.h>
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <netlink/netlink.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zstd.h>

#include "util/text.h"

enum { CALLERS = 5, LOG = 900 };

extern char __executable_start[];
extern char __etext[];
int __real_open(const char *path, int flags, ...);
int __real_openat(int folder, const char *path, int flags, ...);
long __real_syscall(long number, ...);

static pid_t pid;
static const char *doomed;
static atomic_long countdown;
static bool inherited[LOG];

static __attribute__((noinline)) bool fails(const char *name, int cause)
{
    enum { OWN_FRAMES = 2 };
    void *frames[24];
    char call[128];
    if (!pid || (doomed && (countdown <= 0 || !strstr(doomed, name))))
        return false;
    int before = errno;
    int callers = CALLERS + (cause == ENOMEM); /* util/alloc.c takes a frame */
    int length = backtrace(frames, COUNT_OF(frames));
    text_format(call, sizeof call, "%s@", name);
    for (int i = 0, taken = 0; i < length && taken < OWN_FRAMES + callers; i++) {
        const char *frame = frames[i];
        if (frame > __executable_start && frame < __etext && taken++ >= OWN_FRAMES)
            text_append(call, sizeof call, "%tx,", frame - __executable_start - 1);
    }
    bool chosen = doomed && strcmp(call, doomed) == 0 && --countdown == 0;
    if (chosen || !doomed)
        dprintf(LOG, "%s\n", call);
    errno = chosen ? cause : before;
    return chosen;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters, arguments, failure, cause)         \
    type __real_##name parameters;                                      \
    type __wrap_##name parameters;                                      \
    __attribute__((noinline)) type __wrap_##name parameters             \
    {                                                                   \
        return fails(#name, cause) ? failure : __real_##name arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
WRAP(void *, malloc, (size_t a), (a), NULL, ENOMEM)
WRAP(void *, calloc, (size_t a, size_t b), (a, b), NULL, ENOMEM)
WRAP(void *, reallocarray, (void *a, size_t b, size_t c), (a, b, c), NULL, ENOMEM)
WRAP(char *, strdup, (const char *a), (a), NULL, ENOMEM)
WRAP(char *, strndup, (const char *a, size_t b), (a, b), NULL, ENOMEM)
WRAP(DIR *, fdopendir, (int a), (a), NULL, ENOMEM)
WRAP(FILE *, fdopen, (int a, const char *b), (a, b), NULL, ENOMEM)
WRAP(pid_t, fork, (void), (), -1, ENOMEM)
WRAP(int, pthread_create, (void *a, void *b, void *(*c)(void *), void *d), (a, b, c, d), ENOMEM, ENOMEM)
WRAP(int, timer_create, (clockid_t a, void *b, void *c), (a, b, c), -1, ENOMEM)
WRAP(ZSTD_CCtx *, ZSTD_createCCtx, (void), (), NULL, ENOMEM)
WRAP(ZSTD_DCtx *, ZSTD_createDCtx, (void), (), NULL, ENOMEM)
WRAP(size_t, ZSTD_compress2, (void *a, void *b, size_t c, void *d, size_t e), (a, b, c, d, e), (size_t)-64, ENOMEM)
WRAP(struct nl_sock *, nl_socket_alloc, (void), (), NULL, ENOMEM)
WRAP(SCREEN *, newterm, (const char *a, FILE *b, FILE *c), (a, b, c), NULL, ENOMEM)
WRAP(void *, MHD_create_response_from_buffer, (size_t a, void *b, int c), (a, b, c), NULL, ENOMEM)
WRAP(int, bpf_object__open_skeleton, (void *a, void *b), (a, b), -ENOMEM, ENOMEM)
WRAP(int, bpf_object__load_skeleton, (void *a), (a), -ENOMEM, ENOMEM)
WRAP(int, bpf_object__attach_skeleton, (void *a), (a), -ENOMEM, ENOMEM)

WRAP(FILE *, tmpfile, (void), (), NULL, ENFILE)
WRAP(int, scandir, (const char *a, void *b, void *c, void *d), (a, b, c, d), -1, ENFILE)
WRAP(int, open_by_handle_at, (int a, void *b, int c), (a, b, c), -1, ENFILE)
WRAP(int, memfd_create, (const char *a, unsigned b), (a, b), -1, ENFILE)
WRAP(int, socket, (int a, int b, int c), (a, b, c), -1, ENFILE)
WRAP(int, socketpair, (int a, int b, int c, int *d), (a, b, c, d), -1, ENFILE)
WRAP(int, pipe2, (int *a, int b), (a, b), -1, ENFILE)
WRAP(int, eventfd, (unsigned a, int b), (a, b), -1, ENFILE)
WRAP(int, signalfd, (int a, void *b, int c), (a, b, c), -1, ENFILE)
WRAP(int, timerfd_create, (int a, int b), (a, b), -1, ENFILE)
WRAP(int, epoll_create1, (int a), (a), -1, ENFILE)
WRAP(int, nl_connect, (void *a, int b), (a, b), -NLE_FAILURE, ENFILE)

WRAP(ssize_t, read, (int a, void *b, size_t c), (a, b, c), -1, EIO)
WRAP(ssize_t, pread, (int a, void *b, size_t c, off_t d), (a, b, c, d), -1, EIO)
WRAP(struct dirent *, readdir, (DIR *a), (a), NULL, EIO)
WRAP(int, nl_recvmsgs_default, (void *a), (a), -NLE_FAILURE, EIO)
WRAP(int, bpf_prog_test_run_opts, (int a, void *b), (a, b), -EIO, EIO)
WRAP(int, bpf_map_lookup_and_delete_batch, (int a, void *b, void *c, void *d, void *e, void *f, void *g), (a, b, c, d, e, f, g), -EIO, EIO)

WRAP(ssize_t, write, (int a, const void *b, size_t c), (a, b, c), -1, EIO)
WRAP(size_t, fwrite, (const void *a, size_t b, size_t c, FILE *d), (a, b, c, d), 0, EIO)
WRAP(int, fdatasync, (int a), (a), -1, EIO)
WRAP(int, bpf_map_update_elem, (int a, void *b, void *c, __u64 d), (a, b, c, d), -EIO, EIO)
/* clang-format on */

int __wrap_open(const char *path, int flags, ...);
int __wrap_openat(int folder, const char *path, int flags, ...);
long __wrap_syscall(long number, ...);

int __wrap_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return fails("open", ENFILE) ? -1 : __real_open(path, flags, mode);
}

int __wrap_openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return fails("openat", ENFILE) ? -1 : __real_openat(folder, path, flags, mode);
}

long __wrap_syscall(long number, ...)
{
    long words[5];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if ((number == SYS_perf_event_open || number == SYS_pidfd_open) && fails("syscall", ENFILE))
        return -1;
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4]);
}

static void end(void)
{
    for (int fd = 0; pid == getpid() && fd < LOG; fd++)
        if (!inherited[fd] && fcntl(fd, F_GETFD) >= 0)
            dprintf(LOG, "leak %d\n", fd);
    pid = 0; /* what gcov writes after this must not fail */
}

static __attribute__((constructor)) void begin(void)
{
    const char *fault = getenv("FAULT");
    const char *path = getenv("FAULT_LOG");
    char *call = NULL;
    int log = path ? __real_open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (log < 0 || dup3(log, LOG, O_CLOEXEC) < 0)
        abort();
    close(log);
    for (int fd = 0; fd < LOG; fd++)
        inherited[fd] = fcntl(fd, F_GETFD) >= 0;
    countdown = fault ? strtol(fault, &call, 10) : 0;
    doomed = fault ? call + 1 : NULL;
    /* The first call loads a library, whose page faults would otherwise be a forked command's. */
    backtrace((void *[1]){0}, 1);
    pid = getpid();
    atexit(end);
}
