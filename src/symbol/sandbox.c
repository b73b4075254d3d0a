#include "symbol/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "symbol/protocol.h"
#include "util/capabilities.h"

/* A sanitizer reserves terabytes of memory. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define IS_SANITIZED true
#elif defined __has_feature
#define IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define IS_SANITIZED false
#endif

/* The kernel refuses root that lacks the capabilities, or whose namespace lacks the user. */
static void leave_root(void)
{
    if ((getuid() != 0 && geteuid() != 0) || setgroups(0, NULL) != 0 ||
        setresgid(SANDBOX_USER, SANDBOX_USER, SANDBOX_USER) != 0 ||
        setresuid(SANDBOX_USER, SANDBOX_USER, SANDBOX_USER) != 0)
        return;
}

static bool lower_limit(unsigned resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, value);
    return setrlimit(resource, &limit) == 0;
}

static int allow_calls(scmp_filter_ctx filter)
{
    static const int always[] = {
        SCMP_SYS(read),       SCMP_SYS(pread64),       SCMP_SYS(close),           SCMP_SYS(fstat),
        SCMP_SYS(fstat64),    SCMP_SYS(brk),           SCMP_SYS(munmap),          SCMP_SYS(mremap),
        SCMP_SYS(futex),      SCMP_SYS(clock_gettime), SCMP_SYS(setitimer),       SCMP_SYS(sysinfo),
        SCMP_SYS(exit_group), SCMP_SYS(rt_sigreturn),  SCMP_SYS(restart_syscall),
    };
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(write), {0, SCMP_CMP_EQ, UNWINDER_STREAM_FD, 0}},
        {SCMP_SYS(write), {0, SCMP_CMP_EQ, UNWINDER_FILES_FD, 0}},
        {SCMP_SYS(write), {0, SCMP_CMP_EQ, STDERR_FILENO, 0}},
        {SCMP_SYS(recvmsg), {0, SCMP_CMP_EQ, UNWINDER_FILES_FD, 0}},
        {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(mmap2), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(madvise), {2, SCMP_CMP_EQ, MADV_DONTNEED, 0}},
        /* The C library's fstat makes one of these calls. */
        {SCMP_SYS(newfstatat), {3, SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, AT_EMPTY_PATH}},
        {SCMP_SYS(statx), {2, SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, AT_EMPTY_PATH}},
    };
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(always); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, always[i], 0);
    for (size_t i = 0; result == 0 && i < COUNT_OF(rules); i++)
        result =
            seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rules[i].call, 1, &rules[i].condition);
    return result;
}

/* Other calls fail rather than kill, because libdw tries to open the files that DWARF refers to. */
static bool filter_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? allow_calls(filter) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0;
}

void sandbox_note_progress(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SANDBOX_HANG_SECONDS}, NULL);
}

bool sandbox_enter(struct error *error)
{
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
        return error_system(error, "cannot forbid tracing");
    /* pmctop passes on any descriptor that it has inherited without close-on-exec. */
    syscall(SYS_close_range, UNWINDER_STATUS_FD + 1, ~0U, 0);
    leave_root();
    /* A change of user resets that setting. */
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
        return error_system(error, "cannot forbid tracing");
    if (!capabilities_keep(0, error))
        return false;
    if (!lower_limit(RLIMIT_CORE, 0) ||
        !(IS_SANITIZED || lower_limit(RLIMIT_DATA, SANDBOX_MEMORY_BYTES)))
        return error_system(error, "cannot limit memory");

    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    signal(SIGPROF, SIG_DFL);
    sandbox_note_progress();
    return filter_calls() || error_system(error, "cannot filter system calls");
}
