/* Spends its time below known callers. The argument chooses them. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* It is built with -fno-inline and -fno-optimize-sibling-calls, so that each call has a frame. */
static volatile long sink;

static void inner(void)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the signal interrupts only raise */
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (int i = 0; i < 1000000; i++, sink++) /* on one line, since samples skid */
            continue;
}

void exported(void);
void exported(void)
{
    inner();
}

static void handler(int signal)
{
    (void)signal;
    inner();
}

static void *thread(void *unused)
{
    inner();
    return unused;
}

static void read_clock(void)
{
    struct timespec now;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (int i = 0; i < 100000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 0)
        recurse(depth - 1);
    else
        inner();
    sink++;
}

/* Makes a function that has a frame pointer and calls its argument, and names it twice. */
static int run_jit_code(void)
{
#if defined __aarch64__
    /* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
    /* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
    char *memory = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (memory == MAP_FAILED || !map)
        return 1;
    memcpy(memory, code, sizeof code);
    __builtin___clear_cache(memory, memory + sizeof code);
    for (int tier = 1; tier <= 2; tier++) {
        fprintf(map, "%p %zx JS:tier_%d\n", (void *)memory, sizeof code, tier);
        fflush(map);
        ((void (*)(void (*)(void)))memory)(inner);
        ((void (*)(void (*)(void)))memory)(inner);
    }
    return fclose(map) || unlink(path);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    pthread_t other;
    if (strcmp(mode, "signal") == 0)
        return signal(SIGUSR1, handler) == SIG_ERR || raise(SIGUSR1);
    if (strcmp(mode, "thread") == 0)
        return pthread_create(&other, NULL, thread, NULL) || pthread_join(other, NULL);
    if (strcmp(mode, "jit") == 0)
        return run_jit_code();
    if (strcmp(mode, "clock") == 0)
        read_clock();
    else if (strcmp(mode, "deep") == 0)
        recurse(5000);
    else
        exported();
    return 0;
}
