/*
 * Loads whose profiles are known. It is built without frame pointers, as Debian's programs are.
 *
 *   stacks STEP...
 *
 *   time MS       spends 70% of this CPU time below `major_caller`, and 30% below `minor_caller`
 *   loops N       the same with N thousand loops, so that instructions are split exactly
 *   faults N      makes N page faults in `make_faults`, and then N/2 in `make_other_faults`
 *   deep DEPTH MS spends the time below DEPTH frames of 256 bytes
 *   dlopen MS     loads zlib, and spends the time in its adler32
 *   signal MS     spends the time in a signal handler, half of it reading the clock of the vDSO
 *   secret MS     spends the time with the text of the variable SECRET on the stack
 *   relay IDLE    starts idle threads, and then for ever threads that each start the next one
 *   idle 0        waits for ever
 *   ready FILE    creates the file
 *   await FILE    waits until the file exists
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Each function keeps its own frame and its own code. */
#define OWN_FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum { LOOPS_BETWEEN_CLOCKS = 200000 };

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

OWN_FRAME static void spin(long loops)
{
    unsigned long value = 1;
    for (long i = 0; i < loops; i++) {
        value = value * 6364136223846793005UL + 1; /* the hot line */
        __asm__ volatile("" : "+r"(value));
    }
}

static inline __attribute__((always_inline)) void work(double milliseconds, long loops)
{
    spin(loops);
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        spin(LOOPS_BETWEEN_CLOCKS);
}

OWN_FRAME static void major_caller(double milliseconds, long thousands)
{
    work(0.7 * milliseconds, 700 * thousands);
}

OWN_FRAME static void minor_caller(double milliseconds, long thousands)
{
    work(0.3 * milliseconds, 300 * thousands);
}

/* The same few pages are used again and again, so that any number of faults takes little memory. */
static inline __attribute__((always_inline)) void touch_pages(long count, char value)
{
    enum { PAGES = 256 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++) {
        ((volatile char *)memory)[(size_t)(i % PAGES) * page] = value;
        if (i % PAGES == PAGES - 1)
            madvise(memory, PAGES * page, MADV_DONTNEED);
    }
    munmap(memory, PAGES * page);
    NO_TAIL_CALL();
}

OWN_FRAME static void make_faults(long count)
{
    touch_pages(count, 1);
}

OWN_FRAME static void make_other_faults(long count)
{
    touch_pages(count, 2);
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is its purpose */
OWN_FRAME static void descend(long depth, double milliseconds)
{
    char frame[240];
    __asm__ volatile("" : : "r"(frame) : "memory");
    if (depth > 1)
        descend(depth - 1, milliseconds);
    else
        work(milliseconds, 0);
    NO_TAIL_CALL();
}

OWN_FRAME static void call_library(double milliseconds)
{
    static unsigned char bytes[1 << 20];
    unsigned long (*adler32)(unsigned long, const unsigned char *, unsigned);
    void *library = dlopen("libz.so.1", RTLD_NOW);
    void *symbol = library ? dlsym(library, "adler32") : NULL;
    if (!symbol)
        exit(1);
    memcpy(&adler32, &symbol, sizeof symbol);
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        adler32(1, bytes, sizeof bytes);
    dlclose(library);
    NO_TAIL_CALL();
}

OWN_FRAME static void handle_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    double half = info->si_value.sival_int / 2.0;
    work(half, 0);
    for (double end = cpu_milliseconds() + half; cpu_milliseconds() < end;)
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &(struct timespec){0});
}

OWN_FRAME static void send_signal(int milliseconds)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO},
              NULL);
    sigqueue(getpid(), SIGUSR2, (union sigval){.sival_int = milliseconds});
    NO_TAIL_CALL();
}

OWN_FRAME static void hold_secret(double milliseconds)
{
    char secret[256];
    const char *text = getenv("SECRET");
    snprintf(secret, sizeof secret, "%s", text ? text : "");
    work(milliseconds, 0);
    __asm__ volatile("" : : "r"(secret) : "memory");
}

static void start_thread(void *(*run)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_detach(thread);
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

OWN_FRAME static void *relay(void *unused)
{
    work(2, 0);
    start_thread(relay);
    return unused;
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *step = argv[i];
        long number = strtol(argv[i + 1], NULL, 10);
        if (strcmp(step, "time") == 0) {
            major_caller((double)number, 0);
            minor_caller((double)number, 0);
        } else if (strcmp(step, "loops") == 0) {
            major_caller(0, number);
            minor_caller(0, number);
        } else if (strcmp(step, "faults") == 0) {
            make_faults(number);
            make_other_faults(number / 2);
        } else if (strcmp(step, "deep") == 0 && i + 2 < argc) {
            descend(number, strtod(argv[++i + 1], NULL));
        } else if (strcmp(step, "dlopen") == 0) {
            call_library((double)number);
        } else if (strcmp(step, "signal") == 0) {
            send_signal((int)number);
        } else if (strcmp(step, "secret") == 0) {
            hold_secret((double)number);
        } else if (strcmp(step, "relay") == 0) {
            while (number-- > 0)
                start_thread(idle);
            start_thread(relay);
        } else if (strcmp(step, "idle") == 0) {
            idle(NULL);
        } else if (strcmp(step, "ready") == 0) {
            close(open(argv[i + 1], O_WRONLY | O_CREAT, 0666));
        } else if (strcmp(step, "await") == 0) {
            while (access(argv[i + 1], F_OK) != 0)
                usleep(10000);
        } else {
            fprintf(stderr, "stacks: no step is called %s\n", step);
            return 2;
        }
    }
    return 0;
}
