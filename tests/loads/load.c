/*
 * Real work of known size, for pmctop to count. The arguments are steps, which run in order:
 *
 *     load ready FILE await in-thread [ faults 50000 ]
 *
 * The table at the end lists the steps.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "doctor/loads.h"

/* What a step gets. `rest` is the words after it, and `block` those between its brackets. */
struct call {
    const char *text;
    long number;
    char **rest;
    char **block;
};

static void run_steps(char **words);

static char **command_line;

static void check(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        _exit(99);
    }
}

static int is_word(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void step_name(const struct call *call)
{
    check(prctl(PR_SET_NAME, call->text), "prctl");
}

static void step_numbered(const struct call *call)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", call->text, getpid());
    check(prctl(PR_SET_NAME, name), "prctl");
}

/* Writes the thread's id to a file, which appears whole. */
static void step_ready(const struct call *call)
{
    char temporary[4096];
    snprintf(temporary, sizeof temporary, "%s.new", call->text);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    check(fd, temporary);
    check(dprintf(fd, "%d\n", gettid()), temporary);
    close(fd);
    check(rename(temporary, call->text), call->text);
}

static void step_await(const struct call *call)
{
    (void)call;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    while (sigwaitinfo(&set, NULL) < 0)
        continue;
}

static void step_await_file(const struct call *call)
{
    while (access(call->text, F_OK) != 0)
        usleep(2000);
}

struct usage_so_far {
    long long faults;
    long long user_ns;
    long long system_ns;
};

/* What this process and its children have used so far. */
static struct usage_so_far usage_so_far(void)
{
    struct usage_so_far sum = {0};
    for (int children = 0; children <= 1; children++) {
        struct rusage usage;
        check(getrusage(children ? RUSAGE_CHILDREN : RUSAGE_SELF, &usage), "getrusage");
        sum.faults += usage.ru_minflt + usage.ru_majflt;
        sum.user_ns += usage.ru_utime.tv_sec * 1000000000LL + usage.ru_utime.tv_usec * 1000LL;
        sum.system_ns += usage.ru_stime.tv_sec * 1000000000LL + usage.ru_stime.tv_usec * 1000LL;
    }
    return sum;
}

/* Adds a line to a file: the faults and the CPU time of this process and its children so far. */
static void step_usage(const struct call *call)
{
    int fd = open(call->text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    check(fd, call->text);
    struct usage_so_far sum = usage_so_far();
    check(dprintf(fd, "{\"page_faults\": %lld, \"task_clock\": %lld}\n", sum.faults,
                  sum.user_ns + sum.system_ns),
          call->text);
    close(fd);
}

/* Adds a line to a file: the user and system time of this process and its children so far. */
static void step_times(const struct call *call)
{
    int fd = open(call->text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    check(fd, call->text);
    struct usage_so_far sum = usage_so_far();
    check(dprintf(fd, "{\"user\": %lld, \"system\": %lld}\n", sum.user_ns, sum.system_ns),
          call->text);
    close(fd);
}

static void step_read_zeros(const struct call *call)
{
    char zeros[1 << 16];
    int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + call->number * 1000000;
    for (int reads = 0; reads % 64 != 0 || now(CLOCK_THREAD_CPUTIME_ID) < end; reads++)
        check(read(fd, zeros, sizeof zeros), "/dev/zero");
    close(fd);
}

static void step_write_and_sync(const struct call *call)
{
    int fd = open(call->text, O_WRONLY | O_CLOEXEC);
    check(write(fd, "x", 1), call->text);
    check(fsync(fd), call->text);
    close(fd);
}

static void step_read_direct(const struct call *call)
{
    _Alignas(4096) char block[1 << 16];
    int fd = open(call->text, O_RDONLY | O_DIRECT | O_CLOEXEC);
    check(read(fd, block, sizeof block), call->text);
    close(fd);
}

static void step_sleep(const struct call *call)
{
    usleep((useconds_t)call->number * 1000);
}

static void step_idle(const struct call *call)
{
    (void)call;
    for (;;)
        pause();
}

static void step_faults(const struct call *call)
{
    enum { PAGES = 250 }; /* too few for a huge page */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(memory == MAP_FAILED ? -1 : 0, "mmap");
    for (long i = 0; i < call->number; i++) {
        ((volatile char *)memory)[(size_t)(i % PAGES) * page] = 1;
        if (i % PAGES == PAGES - 1)
            madvise(memory, PAGES * page, MADV_DONTNEED);
    }
    munmap(memory, PAGES * page);
}

/* The kernel faults on a path that is not there. A counter has those, and /proc does not. */
static void step_failed_faults(const struct call *call)
{
    char *none = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < call->number; i++)
        check(access(none, F_OK) < 0 && errno == EFAULT ? 0 : -1, "access");
}

/* Memory that stays, in small pages, and so makes the exit slow. */
static void step_hold(const struct call *call)
{
    size_t size = (size_t)call->number << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(memory == MAP_FAILED ? -1 : 0, "mmap");
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, size);
}

/* Two instructions for each turn, in registers only. */
static void step_instructions(const struct call *call)
{
    unsigned long turns = (unsigned long)call->number / 2;
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(turns) : : "cc");
#else
    while (turns--)
        __asm__ volatile("");
#endif
}

static void step_spin(const struct call *call)
{
    int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + call->number * 1000000;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        step_instructions(&(struct call){.number = 200000});
}

static enum load_id prepared_load;
static struct load_state prepared_state;

/* Prepares one of the loads of `doctor --verify`, and takes its name. */
static void step_set_up(const struct call *call)
{
    prepared_load = 0;
    while (prepared_load < LOADS && !is_word(load_get(prepared_load)->name, call->text))
        prepared_load++;
    errno = ENOENT;
    check(prepared_load < LOADS && load_prepare(prepared_load, &prepared_state) ? 0 : -1,
          call->text);
}

static void step_run(const struct call *call)
{
    (void)call;
    load_run(prepared_load, &prepared_state);
}

static void *run_thread(void *words)
{
    run_steps(words);
    return NULL;
}

static pthread_t start_thread(char **words)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)256 << 10);
    errno = pthread_create(&thread, &attributes, run_thread, words);
    check(errno ? -1 : 0, "pthread_create");
    pthread_attr_destroy(&attributes);
    return thread;
}

static void step_threads(const struct call *call)
{
    for (long i = 0; i < call->number; i++)
        pthread_detach(start_thread(call->block));
}

static void step_in_thread(const struct call *call)
{
    pthread_join(start_thread(call->block), NULL);
}

static void step_leave(const struct call *call)
{
    (void)call;
    syscall(SYS_exit, 0);
}

/* A child dies with its parent, so that a test need only end the processes that it started. */
static pid_t start_child(char **words)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    check(pid, "fork");
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent)
        run_steps(words);
    _exit(0);
}

static void step_children(const struct call *call)
{
    for (long i = 0; i < call->number; i++)
        start_child(call->block);
}

static void step_in_child(const struct call *call)
{
    waitpid(start_child(call->block), NULL, 0);
}

/* The caller is in uninterruptible sleep until the child ends. They share no memory. */
static void step_in_vfork(const struct call *call)
{
    long child = syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    check(child, "clone");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run_steps(call->block);
        _exit(0);
    }
    waitpid((pid_t)child, NULL, 0);
}

/* A grandchild whose parent exits at once. */
static void step_orphan(const struct call *call)
{
    pid_t child = fork();
    check(child, "fork");
    if (child > 0) {
        waitpid(child, NULL, 0);
        return;
    }
    if (fork() == 0)
        run_steps(call->block);
    _exit(0);
}

/* One child after another, all under the PID of the first. It takes root. */
static void step_same_pid(const struct call *call)
{
    pid_t pid = start_child(call->block);
    for (;;) {
        waitpid(pid, NULL, 0);
        /* The kernel's struct clone_args, whose header clashes with libc's. */
        uint64_t arguments[10] = {[4] = SIGCHLD, [8] = (uintptr_t)&pid, [9] = 1};
        long child = syscall(SYS_clone3, arguments, sizeof arguments);
        if (child == 0) {
            run_steps(call->block);
            _exit(0);
        }
        check(errno == EEXIST ? 0 : child, "clone3");
        pid = child < 0 ? start_child(call->block) : pid;
    }
}

static void step_reap(const struct call *call)
{
    (void)call;
    while (wait(NULL) > 0)
        continue;
}

static void step_repeat(const struct call *call)
{
    for (long i = 0; i < call->number; i++)
        run_steps(call->block);
}

static void step_forever(const struct call *call)
{
    for (;;)
        run_steps(call->block);
}

/* At a steady pace, however long the block takes. */
static void step_every(const struct call *call)
{
    for (int64_t due = now(CLOCK_MONOTONIC);;) {
        run_steps(call->block);
        due += call->number * 1000000;
        struct timespec time = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    }
}

static void step_exec(const struct call *call)
{
    char **end = call->rest + 1;
    for (int depth = 0; *end && (depth += is_word(*end, "[") - is_word(*end, "]")) >= 0;)
        end++;
    *end = NULL;
    execvp(call->rest[0], call->rest);
    check(-1, call->rest[0]);
}

static void step_exec_self(const struct call *call)
{
    (void)call;
    execv("/proc/thread-self/exe", command_line);
    check(-1, "exec-self");
}

static void step_user(const struct call *call)
{
    uid_t id = (uid_t)call->number;
    check(syscall(SYS_setgroups, 0, NULL), "setgroups");
    check(setresgid(id, id, id), "setresgid");
    check(setresuid(id, id, id), "setresuid");
}

/* With 1, EPERM, as Docker's default profile does. */
static void step_fail_perf(const struct call *call)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)call->number),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}), "seccomp");
}

/* Takes counters of the first CPU, as another tool would. */
static void pin_counters(int count)
{
    struct perf_event_attr attr = {.size = sizeof attr, .pinned = 1};
    for (int i = 0; i < count; i++) {
        attr.config = i ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES;
        check(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0), "perf_event_open");
    }
}

static void step_hog(const struct call *call)
{
    (void)call;
    pin_counters(32);
}

static void step_pin(const struct call *call)
{
    pin_counters((int)call->number);
}

static void step_cpu(const struct call *call)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)call->number, &set);
    check(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

static void step_join(const struct call *call)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/cgroup.procs", call->text);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    check(fd, path);
    check(write(fd, "0", 1), path);
    close(fd);
}

/* Passes a byte to a child and back, and prints the nanoseconds of each of the two switches. */
static void step_ping_pong(const struct call *call)
{
    int there[2];
    int back[2];
    char byte = 0;
    check(pipe(there) | pipe(back), "pipe");
    pid_t child = fork();
    check(child, "fork");
    if (!child)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    int64_t start = 0;
    /* The first tenth gives a watcher the time to attach. */
    for (long i = -call->number / 10; i < call->number; i++) {
        start = i == 0 ? now(CLOCK_MONOTONIC) : start;
        check(child ? write(there[1], &byte, 1) : read(there[0], &byte, 1), "ping");
        check(child ? read(back[0], &byte, 1) : write(back[1], &byte, 1), "pong");
    }
    if (!child)
        _exit(0);
    dprintf(STDOUT_FILENO, "%.1f\n",
            (double)(now(CLOCK_MONOTONIC) - start) / 2 / (double)call->number);
    waitpid(child, NULL, 0);
}

enum { VALUE = 1, BLOCK = 2 };

static const struct step {
    const char *name;
    int takes;
    void (*run)(const struct call *call);
} steps[] = {
    {"name", VALUE, step_name},
    {"numbered", VALUE, step_numbered}, /* that name, with its PID */
    {"ready", VALUE, step_ready},
    {"await", 0, step_await}, /* for SIGUSR1 */
    {"await-file", VALUE, step_await_file},
    {"usage", VALUE, step_usage},
    {"times", VALUE, step_times},
    {"read-zeros", VALUE, step_read_zeros}, /* for milliseconds of CPU time */
    {"write-and-sync", VALUE, step_write_and_sync},
    {"read-direct", VALUE, step_read_direct},
    {"sleep", VALUE, step_sleep}, /* milliseconds */
    {"idle", 0, step_idle},
    {"faults", VALUE, step_faults},
    {"failed-faults", VALUE, step_failed_faults},
    {"hold", VALUE, step_hold}, /* megabytes */
    {"instructions", VALUE, step_instructions},
    {"spin", VALUE, step_spin},     /* milliseconds of CPU time */
    {"set-up", VALUE, step_set_up}, /* a load of src/doctor/loads.c */
    {"run", 0, step_run},           /* the prepared load, once */
    {"threads", VALUE | BLOCK, step_threads},
    {"in-thread", BLOCK, step_in_thread}, /* and wait for it */
    {"leave", 0, step_leave},             /* end this thread only */
    {"children", VALUE | BLOCK, step_children},
    {"in-child", BLOCK, step_in_child},
    {"in-vfork", BLOCK, step_in_vfork},
    {"orphan", BLOCK, step_orphan},
    {"same-pid", BLOCK, step_same_pid},
    {"reap", 0, step_reap},
    {"repeat", VALUE | BLOCK, step_repeat},
    {"forever", BLOCK, step_forever},
    {"every", VALUE | BLOCK, step_every}, /* so many milliseconds */
    {"exec", 0, step_exec},               /* the rest of its block */
    {"exec-self", 0, step_exec_self},     /* and so start again at the first step */
    {"user", VALUE, step_user},
    {"fail-perf", VALUE, step_fail_perf}, /* with this errno */
    {"cpu", VALUE, step_cpu},
    {"join", VALUE, step_join}, /* the cgroup in this folder */
    {"ping-pong", VALUE, step_ping_pong},
    {"hog", 0, step_hog},
    {"pin", VALUE, step_pin},
};

static char **skip_block(char **words)
{
    int depth = 0;
    do
        depth += is_word(*words, "[") - is_word(*words, "]");
    while (*++words && depth > 0);
    return words;
}

static void run_steps(char **words)
{
    const struct step *end = steps + sizeof steps / sizeof steps[0];
    while (*words && !is_word(*words, "]")) {
        const struct step *step = steps;
        while (step < end && !is_word(*words, step->name))
            step++;
        if (step == end || (step->takes && !words[1])) {
            fprintf(stderr, "load: bad step '%s'\n", *words);
            _exit(99);
        }
        struct call call = {.rest = ++words};
        if (step->takes & VALUE) {
            call.text = *words++;
            call.number = strtol(call.text, NULL, 10);
        }
        if (step->takes & BLOCK && *words) {
            call.block = words + 1;
            words = skip_block(words);
        }
        step->run(&call);
    }
}

int main(int argc, char **argv)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    command_line = argv;
    run_steps(argv + (argc > 0));
    return 0;
}
