#include "collect/virtual_pmu.h"

#include <sys/mman.h>
#include <unistd.h>

#include "collect/perf_event.h"
#include "util/clock.h"
#include "util/debug_log.h"
#include "util/file.h"

enum { LOAD_PAGES = 4, LOAD_BRANCHES = 64, LOAD_ROUNDS_MAX = 4, COST_READS = 16 };

/* Removes a line from every cache. Returns false on an architecture where a program cannot. */
static bool flush_line(const volatile char *line)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush %0\n mfence\n lfence" : : "m"(*line) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0\n dsb sy\n isb" : : "r"(line) : "memory");
#else
    line = NULL;
#endif
    return line != NULL;
}

/* Does the same to the instruction that follows, whose fetch must then miss. */
static void flush_code(void)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush 1f(%%rip)\n mfence\n lfence\n .p2align 6\n1:" : : : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("adr x9, 1f\n dc civac, x9\n ic ivau, x9\n dsb sy\n isb\n1:"
                     :
                     :
                     : "x9", "memory");
#endif
}

/*
 * Causes loads and stores that miss the data TLB, since their pages are new; loads, stores and
 * fetches that miss the caches; and branches that cannot be predicted. Returns false if it could
 * not.
 */
static bool run_load(uint32_t *seed)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, LOAD_PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool done = pages != MAP_FAILED;
    for (size_t i = 0; done && i < LOAD_PAGES; i++) {
        volatile char *line = pages + i * page;
        *line = *line;
        done = flush_line(line);
        (void)*line;
        flush_line(line);
        *line = 1;
        flush_code();
    }
    for (int i = 0; i < LOAD_BRANCHES; i++) {
        *seed = *seed * 1664525 + 1013904223;
        /* The compiler cannot turn a branch around this statement into a conditional move. */
        if (*seed >> 31)
            __asm__ volatile("nop");
    }
    if (pages != MAP_FAILED)
        munmap(pages, LOAD_PAGES * page);
    return done;
}

/* The load need not prefetch, miss the instruction TLB or reach another NUMA node. */
static bool load_causes(const struct encoding *encoding)
{
    if (encoding->type != PERF_TYPE_HW_CACHE)
        return encoding->common || encoding->type == PERF_TYPE_HARDWARE;
    uint64_t cache = encoding->config & 0xff;
    uint64_t operation = encoding->config >> 8 & 0xff;
    uint64_t result = encoding->config >> 16 & 0xff;
    if (operation == PERF_COUNT_HW_CACHE_OP_WRITE)
        return cache == PERF_COUNT_HW_CACHE_L1D && result == PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    return operation == PERF_COUNT_HW_CACHE_OP_READ && cache != PERF_COUNT_HW_CACHE_ITLB &&
           cache != PERF_COUNT_HW_CACHE_NODE;
}

/* Returns a user-level counter for this thread, or -1. A pinned one would displace other tools'. */
static int open_counter(const struct pmu_support *support, const struct encoding *encoding)
{
    unsigned flags = pmu_support_flags(support) & ~(unsigned)PERF_KERNEL;
    struct perf_target target = {.flags = flags, .pmu = encoding->only_pmu};
    int fd = perf_event_open_in(encoding, &target, -1);
    if (fd >= 0 && !perf_event_enable(fd))
        file_close(&fd);
    return fd;
}

/* A counter that was not on the PMU all the time, as on another kind of core, proves nothing. */
static bool reads_exactly_zero(int fd)
{
    struct reading reading = {0};
    return perf_event_add_group(fd, 1, &reading) && reading.value == 0 && reading.running > 0 &&
           reading.running == reading.enabled;
}

bool virtual_pmu_filters(const struct pmu_support *support, const struct encoding *encoding)
{
    if (!support->virtual || !load_causes(encoding))
        return false;
    /* A filter goes by the code alone, and with :k or :G the load would rightly count nothing. */
    struct encoding plain = {.type = encoding->type,
                             .config = encoding->config,
                             .config1 = encoding->config1,
                             .config2 = encoding->config2,
                             .hardware = true,
                             .only_pmu = encoding->only_pmu};
    int fd = open_counter(support, &plain);
    uint32_t seed = (uint32_t)clock_read(CLOCK_MONOTONIC);
    /* Nearly every event that works has counted after the first round. */
    bool zero = fd >= 0 && run_load(&seed) && reads_exactly_zero(fd);
    for (int round = 1; zero && round < LOAD_ROUNDS_MAX; round++)
        zero = run_load(&seed);
    zero = zero && reads_exactly_zero(fd);
    file_close(&fd);
    return zero;
}

/* The fastest of several reads is the one that nothing has disturbed. Returns -1 on failure. */
static int64_t time_of_read(const struct pmu_support *support, const struct encoding *encoding)
{
    int fd = open_counter(support, encoding);
    int64_t fastest = fd < 0 ? -1 : SECOND;
    for (int i = 0; fastest >= 0 && i < COST_READS; i++) {
        int64_t start = clock_read(CLOCK_MONOTONIC);
        bool read = perf_event_add_group(fd, 1, &(struct reading){0});
        int64_t time = clock_read(CLOCK_MONOTONIC) - start;
        fastest = read ? MIN(fastest, time) : -1;
    }
    file_close(&fd);
    return fastest;
}

/* The same system call on a software counter does all but read the hardware. */
int64_t virtual_pmu_read_cost(const struct pmu_support *support)
{
    static const struct encoding faults = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};
    static const struct encoding instructions = {
        PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS, .hardware = true};
    if (!support->virtual || !support->has_pmu)
        return -1;
    int64_t hardware = time_of_read(support, &instructions);
    int64_t software = time_of_read(support, &faults);
    debug_log("pmu: a read takes %d ns in hardware, and %d ns in software", (int)hardware,
              (int)software);
    return hardware < 0 || software < 0 ? -1 : MAX(hardware - software, 0);
}
