#include "app/engine_selftest.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/papi_presets.h"
#include "sampler/sampler.h"
#include "util/alloc.h"

enum { FAULTS = 1, INSTRUCTIONS, CYCLES };

/* Runs two instructions per iteration. Returns false on an architecture without such a loop. */
static bool loop(unsigned long iterations)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(iterations) : : "cc");
#elif defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(iterations) : : "cc");
#endif
    return iterations == 0;
}

static void touch_pages(int count)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; page != MAP_FAILED && i < count; i++) {
        *(volatile char *)page = 1;
        madvise(page, size, MADV_DONTNEED);
    }
}

static bool exchange(int socket)
{
    char byte = 0;
    return send(socket, &byte, 1, MSG_NOSIGNAL) == 1 && read(socket, &byte, 1) == 1;
}

/* The first touch runs before counting starts, so that loading the code adds no faults. */
static void run_load(int socket)
{
    touch_pages(1);
    if (exchange(socket)) {
        touch_pages(SELFTEST_FAULTS);
        loop(SELFTEST_INSTRUCTIONS / 2);
        exchange(socket);
    }
    _exit(0);
}

static void read_counts(struct engine_selftest *test, struct sampler *sampler)
{
    sampler_finish(sampler);
    while (!sampler_is_done(sampler, &test->refusal)) {
        poll(&(struct pollfd){.fd = sampler_fd(sampler), .events = POLLIN}, 1, -1);
        struct snapshot *snapshot = sampler_take(sampler);
        if (!snapshot)
            continue;
        count_add(&test->faults, snapshot->total[FAULTS]);
        count_add(&test->instructions, snapshot->total[INSTRUCTIONS]);
        count_add(&test->cycles, snapshot->total[CYCLES]);
        snapshot_release(snapshot);
    }
    test->usable = test->refusal.kind == ERROR_NONE;
    if (!loop(1))
        test->instructions = (struct count){.quality = QUALITY_UNDEFINED};
}

static void count_load(struct engine_selftest *test, const struct setup *setup, const char *engine,
                       pid_t pid, int socket)
{
    char byte;
    struct scope scope = {.pids = &pid, .pid_count = 1};
    struct event_set *events = xmalloc(sizeof *events);
    event_set_init(events, &setup->resolver);
    struct sampler_options options = {
        .builder = {"/proc", engine, "pmctop", &setup->machine, events, &scope, .strict = false},
        .config = {HOUR, {.events = event_mask_first(EVENTS_MAX)}},
    };
    /* Only user mode is counted, because the kernel's work for a fault is of unknown size. */
    bool ready =
        event_set_parse(events, "page-faults,instructions:u,cycles:u", &test->refusal) &&
        (read(socket, &byte, 1) == 1 || error_fail(&test->refusal, "the load did not start"));
    papi_library_stop();
    struct sampler *sampler = ready ? sampler_start(&options, &test->refusal) : NULL;
    if (sampler && (exchange(socket) || error_fail(&test->refusal, "the load ended early")))
        read_counts(test, sampler);
    sampler_free(sampler);
    free(events);
}

void engine_selftest_run(struct engine_selftest *test, const struct setup *setup,
                         const char *engine)
{
    int sockets[2];
    *test = (struct engine_selftest){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        error_system(&test->refusal, "cannot start a load");
        return;
    }
    pid_t pid = fork();
    if (pid < 0)
        error_system(&test->refusal, "cannot start a load");
    close(sockets[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_load(sockets[1]);
    if (pid > 0)
        count_load(test, setup, engine, pid, sockets[0]);
    close(sockets[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

static bool is_near(struct count count, uint64_t expected)
{
    return !quality_known(count.quality) ||
           (count.value >= expected - expected / 50 && count.value <= expected + expected / 50);
}

bool engine_selftest_passed(const struct engine_selftest *test)
{
    return test->usable && quality_known(test->faults.quality) &&
           is_near(test->faults, SELFTEST_FAULTS) &&
           is_near(test->instructions, SELFTEST_INSTRUCTIONS);
}
