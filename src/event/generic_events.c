#include "event/generic_events.h"

#include <linux/perf_event.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, USAGE_NONE
#define SOFTWARE(id, usage) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, usage
#define CACHE(cache, operation, result)                                         \
    PERF_TYPE_HW_CACHE,                                                         \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
            PERF_COUNT_HW_CACHE_RESULT_##result << 16,                          \
        USAGE_NONE
#define PROC_ONLY(usage) PERF_TYPE_MAX, 0, usage

static const struct generic {
    const char *name;
    uint32_t type;
    uint32_t config;
    enum usage_field usage;
    const char *help;
    const char *perf_name; /* where perf and libpfm4 have another name for it */
} generics[] = {
    /* clang-format off */
    {"cycles", HARDWARE(CPU_CYCLES), "CPU cycles", "cpu_cycles"},
    {"instructions", HARDWARE(INSTRUCTIONS), "Instructions retired", NULL},
    {"cache_misses", HARDWARE(CACHE_MISSES), "Misses of the cache that the header names", NULL},
    {"cache_references", HARDWARE(CACHE_REFERENCES), "Accesses to the cache that the header names", NULL},
    {"llc_misses", CACHE(LL, READ, MISS), "Loads that miss the last-level cache", "llc_load_misses"},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired", "branch_instructions"},
    {"branch_misses", HARDWARE(BRANCH_MISSES), "Mispredicted branches", NULL},
    {"bus_cycles", HARDWARE(BUS_CYCLES), "Bus cycles", NULL},
    {"ref_cycles", HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed frequency", NULL},
    {"stalled_cycles_frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "Cycles spent waiting for instructions", "idle_cycles_frontend"},
    {"stalled_cycles_backend", HARDWARE(STALLED_CYCLES_BACKEND), "Cycles spent waiting for data or a unit", "idle_cycles_backend"},
    {"l1_dcache_loads", CACHE(L1D, READ, ACCESS), "Loads from the L1 data cache", NULL},
    {"l1_dcache_load_misses", CACHE(L1D, READ, MISS), "Loads that miss the L1 data cache", NULL},
    {"l1_dcache_stores", CACHE(L1D, WRITE, ACCESS), "Stores to the L1 data cache", NULL},
    {"l1_dcache_store_misses", CACHE(L1D, WRITE, MISS), "Stores that miss the L1 data cache", NULL},
    {"l1_dcache_prefetches", CACHE(L1D, PREFETCH, ACCESS), "Prefetches into the L1 data cache", NULL},
    {"l1_dcache_prefetch_misses", CACHE(L1D, PREFETCH, MISS), "Prefetches that miss the L1 data cache", NULL},
    {"l1_icache_loads", CACHE(L1I, READ, ACCESS), "Fetches from the L1 instruction cache", NULL},
    {"l1_icache_load_misses", CACHE(L1I, READ, MISS), "Fetches that miss the L1 instruction cache", NULL},
    {"llc_loads", CACHE(LL, READ, ACCESS), "Loads from the last-level cache", NULL},
    {"llc_stores", CACHE(LL, WRITE, ACCESS), "Stores to the last-level cache", NULL},
    {"llc_store_misses", CACHE(LL, WRITE, MISS), "Stores that miss the last-level cache", NULL},
    {"dtlb_loads", CACHE(DTLB, READ, ACCESS), "Data TLB lookups for loads; on AMD Zen, those of its second level", NULL},
    {"dtlb_load_misses", CACHE(DTLB, READ, MISS), "Loads that miss the data TLB", NULL},
    {"dtlb_stores", CACHE(DTLB, WRITE, ACCESS), "Data TLB lookups for stores", NULL},
    {"dtlb_store_misses", CACHE(DTLB, WRITE, MISS), "Stores that miss the data TLB", NULL},
    {"itlb_loads", CACHE(ITLB, READ, ACCESS), "Instruction TLB lookups; on AMD Zen, those that hit its second level", NULL},
    {"itlb_load_misses", CACHE(ITLB, READ, MISS), "Fetches that miss the instruction TLB", NULL},
    {"branch_loads", CACHE(BPU, READ, ACCESS), "Lookups in the branch predictor", NULL},
    {"branch_load_misses", CACHE(BPU, READ, MISS), "Lookups that miss in the branch predictor", NULL},
    {"node_loads", CACHE(NODE, READ, ACCESS), "Loads from memory", NULL},
    {"node_load_misses", CACHE(NODE, READ, MISS), "Loads from another NUMA node", NULL},
    {"node_stores", CACHE(NODE, WRITE, ACCESS), "Stores to memory", NULL},
    {"node_store_misses", CACHE(NODE, WRITE, MISS), "Stores to another NUMA node", NULL},
    {"node_prefetches", CACHE(NODE, PREFETCH, ACCESS), "Prefetches from memory", NULL},
    {"node_prefetch_misses", CACHE(NODE, PREFETCH, MISS), "Prefetches from another NUMA node", NULL},
    {"llc_prefetches", CACHE(LL, PREFETCH, ACCESS), "Prefetches into the last-level cache", NULL},
    {"llc_prefetch_misses", CACHE(LL, PREFETCH, MISS), "Prefetches that miss the last-level cache", NULL},
    {"l1_icache_prefetches", CACHE(L1I, PREFETCH, ACCESS), "Prefetches into the L1 instruction cache", NULL},
    {"l1_icache_prefetch_misses", CACHE(L1I, PREFETCH, MISS), "Prefetches that miss the L1 instruction cache", NULL},
    {"dtlb_prefetches", CACHE(DTLB, PREFETCH, ACCESS), "Data TLB lookups for prefetches", NULL},
    {"dtlb_prefetch_misses", CACHE(DTLB, PREFETCH, MISS), "Prefetches that miss the data TLB", NULL},
    {"task_clock", SOFTWARE(TASK_CLOCK, USAGE_CPU_TIME), "Nanoseconds on a CPU", NULL},
    {"cpu_clock", SOFTWARE(CPU_CLOCK, USAGE_CPU_TIME), "Nanoseconds on a CPU, by that CPU's timer", NULL},
    {"user_time", PROC_ONLY(USAGE_USER_TIME), "The part of task_clock in user mode", NULL},
    {"system_time", PROC_ONLY(USAGE_SYSTEM_TIME), "The part of task_clock in the kernel", NULL},
    {"irq_time", PROC_ONLY(USAGE_IRQ_TIME), "The part of task_clock in hard and soft interrupts", NULL},
    {"wait_time", PROC_ONLY(USAGE_WAIT_TIME), "Nanoseconds runnable but waiting for a CPU", NULL},
    {"throttled_time", PROC_ONLY(USAGE_THROTTLED_TIME), "The part of wait_time that a cgroup's quota imposed", NULL},
    {"io_wait_time", PROC_ONLY(USAGE_IO_WAIT_TIME), "Nanoseconds in uninterruptible sleep, which is mostly for I/O", NULL},
    {"page_faults", SOFTWARE(PAGE_FAULTS, USAGE_FAULTS), "Page faults", "faults"},
    {"minor_faults", SOFTWARE(PAGE_FAULTS_MIN, USAGE_MINOR_FAULTS), "Page faults served from memory", NULL},
    {"major_faults", SOFTWARE(PAGE_FAULTS_MAJ, USAGE_MAJOR_FAULTS), "Page faults that waited for I/O", NULL},
    {"context_switches", SOFTWARE(CONTEXT_SWITCHES, USAGE_SWITCHES), "Times the task left a CPU", "cs"},
    {"cpu_migrations", SOFTWARE(CPU_MIGRATIONS, USAGE_MIGRATIONS), "Moves to another CPU", "migrations"},
    /* clang-format on */
};

static void encode(const struct generic *generic, struct encoding *encoding)
{
    /* libpfm4 knows every name in the table except llc_misses. */
    bool renamed = generic->type == PERF_TYPE_HW_CACHE && generic->perf_name;
    char name[NAME_SIZE];
    name_with_dashes(name, renamed ? generic->perf_name : generic->name);
    name_to_upper(name);
    *encoding = (struct encoding){.type = generic->type,
                                  .config = generic->config,
                                  .hardware = generic->type != PERF_TYPE_SOFTWARE,
                                  .for_papi = true};
    text_format(encoding->native, sizeof encoding->native, "perf::%s", name);
}

bool generic_resolve(const char *name, struct event *event)
{
    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++) {
        if (!name_equal(g->name, name) && !(g->perf_name && name_equal(g->perf_name, name)))
            continue;
        event->usage = g->usage;
        text_copy(event->help, sizeof event->help, g->help);
        if (g->type != PERF_TYPE_MAX)
            encode(g, event_use_one_counter(event));
        return true;
    }
    return false;
}

void generic_list(const struct lister *lister)
{
    for (size_t i = 0; i < COUNT_OF(generics); i++)
        lister->take(lister->context, generics[i].name, "generic", generics[i].help);
}

const char *generic_cache_level(const struct encoding *encoding, const char *of_cache_misses)
{
    if (encoding->type == PERF_TYPE_HW_CACHE) {
        static const char *const levels[] = {[PERF_COUNT_HW_CACHE_L1D] = "L1D",
                                             [PERF_COUNT_HW_CACHE_L1I] = "L1I",
                                             [PERF_COUNT_HW_CACHE_LL] = "LLC"};
        size_t cache = encoding->config & 0xff;
        return cache < COUNT_OF(levels) ? levels[cache] : "";
    }
    bool generic = encoding->type == PERF_TYPE_HARDWARE &&
                   (encoding->config == PERF_COUNT_HW_CACHE_MISSES ||
                    encoding->config == PERF_COUNT_HW_CACHE_REFERENCES);
    return generic ? of_cache_misses : "";
}
