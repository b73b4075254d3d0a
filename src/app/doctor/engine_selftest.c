#include "app/doctor/engine_selftest.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "app/doctor/load_counter.h"
#include "util/alloc.h"
#include "util/clock.h"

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

/*
 * Each fault is followed by its share of the loop. Where counters take turns, a count is estimated
 * from a part of the load, so every part must be like the whole.
 */
static void run_rounds(char *page, int rounds)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < rounds; i++) {
        *(volatile char *)page = 1;
        madvise(page, size, MADV_DONTNEED);
        loop(SELFTEST_INSTRUCTIONS / SELFTEST_FAULTS / 2);
    }
}

/* The first round runs before counting starts, so that loading the code adds no faults. */
static bool prepare(void *context)
{
    char **page = context;
    prctl(PR_SET_NAME, "doctor-load");
    *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*page == MAP_FAILED)
        return false;
    run_rounds(*page, 1);
    return true;
}

static void work(void *context)
{
    char **page = context;
    run_rounds(*page, SELFTEST_FAULTS);
}

void engine_selftest_run(struct engine_selftest *test, const struct setup *setup,
                         const char *engine)
{
    struct event_set *events = xmalloc(sizeof *events);
    struct load_counts *result = xcalloc(1, sizeof *result);
    char *page = NULL;
    struct load_request request = {
        .prepare = prepare,
        .work = work,
        .context = &page,
        .engine = engine,
        .events = events,
        .wanted = event_mask_first(EVENTS_MAX),
        .deadline = clock_read(CLOCK_MONOTONIC) + HOUR,
    };
    *test = (struct engine_selftest){0};
    event_set_init(events, &setup->resolver);
    /* Only user mode is counted, because the kernel's work for a fault is of unknown size. */
    test->usable = event_set_parse(events, "page-faults,instructions:u,cycles:u", &test->refusal) &&
                   load_counter_run(&request, &setup->machine, result, &test->refusal);
    test->faults = result->counts[FAULTS];
    test->instructions =
        loop(1) ? result->counts[INSTRUCTIONS] : (struct count){.quality = QUALITY_UNDEFINED};
    test->cycles = result->counts[CYCLES];
    /*
     * These counters may have taken another tool's groups off the PMU until their next turn. Before
     * that, the next test would plan with counters that only seem to be free.
     */
    if (test->cycles.value > 0)
        poll(NULL, 0, PMU_SEVERAL_TURNS / MILLISECOND);
    free(result);
    free(events);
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

const char *engine_selftest_verdict(const struct engine_selftest *test)
{
    if (engine_selftest_passed(test))
        return "ok";
    return test->instructions.quality & QUALITY_SCALED && quality_known(test->faults.quality) &&
                   is_near(test->faults, SELFTEST_FAULTS)
               ? "unsure"
               : "WRONG";
}
