#include "app/doctor/verify_bounds.h"

#include <math.h>
#include <string.h>

#include "util/name_match.h"
#include "util/text.h"
#include "view/topdown.h"

#define ALL NULL
#define ANY INFINITY

/*
 * Each column has a load that must raise it and one that must not, since a wrong event often does
 * one of the two. The loads have ten instructions in a step, so 100 is one event in each step.
 *
 * Every bound leaves room for interrupts, which are counted with the kernel, for multiplexing, and
 * for a busy SMT sibling. None depends on the clock rate. None says that a load hits in the
 * last-level cache, which other cores and virtual machines can take away.
 */
/* clang-format off */
static const struct bound table[] = {
    {"instructions",                    ALL,   LOAD_LOOP,         950, 1050, "The loop's length is fixed, and a fused pair is still two instructions"},
    {"instructions",                    ALL,   LOAD_RANDOM,       950, 1050, "Instructions on a mispredicted path do not retire"},
    {"cycles",                          ALL,   LOAD_MULTIPLY,    1500, 5000, "Eight multiplications in a row take 2 to 4 cycles each, and an SMT sibling can delay them"},
    {"ipc",                             ALL,   LOAD_MULTIPLY,     0.2,  0.7, "Ten instructions take 16 to 32 cycles, and an SMT sibling can delay them"},
    {"ipc",                             ALL,   LOAD_LOOP,         0.4,  5.5, "Ten instructions take at least 2 cycles, and 20 on an emulator"},
    {"ghz",                             ALL,   LOAD_MULTIPLY,     0.1,    7, "No core runs faster, and throttling and steal time can only lower the rate"},

    /* cache_misses is the last level on Intel, the L2 on AMD, and the L1 data cache on Arm. */
    {"mpki cache_misses",               ALL,   LOAD_L1,             0,   10, "The 16 lines stay in the L1 cache"},
    {"mpki cache_misses",               "L1D", LOAD_L2,            20,  800, "At least half of 128 KB is outside any L1 cache"},
    {"mpki cache_misses",               "L2",  LOAD_L2,             0,   40, "128 KB fit any L2 cache, though an SMT sibling can evict a part"},
    {"mpki cache_misses",               "LLC", LOAD_L2,             0,   20, "128 KB fit the L2 cache, and the last level has what that loses"},
    {"mpki cache_misses",               "L2",  LOAD_L3,            25,  800, "At least half of 8 MB is outside any L2 cache"},
    {"mpki cache_misses",               ALL,   LOAD_MEMORY,        30,  800, "Each step reads a flushed line; prefetches and page walks save some misses and add others"},
    {"miss_percent",                    "L1D", LOAD_L1,             0,   10, "Each step reads the L1 cache, and hits"},
    {"miss_percent",                    "L2",  LOAD_L2,             0,   60, "Most steps read the L2 cache, and hit"},
    {"miss_percent",                    ALL,   LOAD_MEMORY,        15,  120, "Each step misses, but the references also include prefetches and page walks"},

    {"l1d_mpki l1_dcache_load_misses",  ALL,   LOAD_L1,             0,   10, "The 16 lines stay in the L1 cache"},
    {"l1d_mpki l1_dcache_load_misses",  ALL,   LOAD_L2,            20,  800, "At least half of 128 KB is outside any L1 cache"},
    {"l1i_mpki",                        ALL,   LOAD_RANDOM,         0,    5, "The loop is two lines of code, wherever its branch goes"},
    {"l1i_mpki",                        ALL,   LOAD_L2,             0,    5, "The loop is one line of code, whatever its data misses"},
    {"l1i_mpki",                        ALL,   LOAD_CODE,          20,  ANY, "Most of 512 KB is outside any L1 cache, and some events add prefetches"},
    {"l2_mpki l2_misses",               ALL,   LOAD_L2,             0,   40, "128 KB fit any L2 cache, though an SMT sibling can evict a part"},
    {"l2_mpki l2_misses",               ALL,   LOAD_L3,            25,  800, "At least half of 8 MB is outside any L2 cache"},
    {"llc_mpki llc_misses",             ALL,   LOAD_L2,             0,   20, "128 KB fit the L2 cache, and the last level has what that loses"},
    {"llc_mpki llc_misses",             ALL,   LOAD_MEMORY,        30,  800, "Each step reads a flushed line; prefetches and page walks save some misses and add others"},
    {"node_load_misses",                ALL,   LOAD_L2,             0,   20, "128 KB fit the caches, and so do not come from any node"},

    {"dtlb_mpki dtlb_load_misses",      ALL,   LOAD_STLB,           0,   20, "256 pages miss the first level of a TLB, but fit its second"},
    {"dtlb_mpki dtlb_load_misses",      ALL,   LOAD_L2,             0,   10, "32 pages fit the TLB, whatever misses the cache"},
    {"dtlb_mpki dtlb_load_misses",      ALL,   LOAD_DTLB,          20,  800, "Most of 16,384 small pages are outside any TLB"},
    {"itlb_mpki itlb_load_misses",      ALL,   LOAD_CODE,           0,   20, "128 pages fit the second level of a TLB, whatever misses the cache"},
    {"itlb_mpki itlb_load_misses",      ALL,   LOAD_ITLB,          20,  800, "At least half of 16,384 small pages are outside any TLB, even if it merges neighbours"},

    {"branches",                        ALL,   LOAD_PREDICTABLE,  180,  220, "A step has two branches, of which one is taken"},
    {"branches",                        ALL,   LOAD_RANDOM,       180,  220, "A step has two branches, and those on a mispredicted path do not retire"},
    {"branches",                        ALL,   LOAD_CODE,         270,  330, "A step has a call, a return and a conditional branch"},
    {"branch_mpki branch_misses",       ALL,   LOAD_PREDICTABLE,    0,    1, "Each branch always goes the same way"},
    {"branch_mpki branch_misses",       ALL,   LOAD_RANDOM,        40,   65, "Any predictor misses half of the random branches"},
    {"branch_miss_percent",             ALL,   LOAD_PREDICTABLE,    0,  0.5, "Each branch always goes the same way"},
    {"branch_miss_percent",             ALL,   LOAD_RANDOM,        20,   33, "Every other branch is random, and any predictor misses half of those"},

    /* These are shares of all cycles, of which an SMT sibling can take half or more. */
    {"frontend_percent",                ALL,   LOAD_MULTIPLY,       0,   15, "The front end is far ahead of the multiplier"},
    {"frontend_percent",                ALL,   LOAD_CODE,          10,  110, "Each step waits for code from the L2 cache"},
    {"backend_percent",                 ALL,   LOAD_CODE,           0,   50, "The back end gets too little work to fill up"},
    {"backend_percent",                 ALL,   LOAD_MEMORY,        20,  110, "Each step waits for main memory"},

    /* These are shares of the thread's own slots, on cores that are 4 to 8 slots wide. */
    {"frontend_bound_percent",          ALL,   LOAD_MULTIPLY,       0,   15, "The front end is far ahead of the multiplier"},
    {"frontend_bound_percent",          ALL,   LOAD_CODE,          15,  100, "Each step waits for code from the L2 cache; the rest is mostly its mispredicted call"},
    {"bad_speculation_percent",         ALL,   LOAD_LOOP,           0,   20, "Nothing is mispredicted, but some cores give this share as a difference of large counts"},
    {"bad_speculation_percent",         ALL,   LOAD_MULTIPLY,       0,   10, "Nothing is mispredicted, and few operations are issued"},
    {"bad_speculation_percent",         ALL,   LOAD_RANDOM,        10,   95, "Every other step is mispredicted; some cores charge the refill to the front end"},
    {"backend_bound_percent",           ALL,   LOAD_MULTIPLY,      50,  100, "Ten instructions wait 16 cycles or more for the multiplier"},
    {"backend_bound_percent",           ALL,   LOAD_MEMORY,        70,  100, "Ten instructions wait for main memory"},
    {"backend_bound_percent",           ALL,   LOAD_CODE,           0,   50, "The back end gets too little work to fill up"},
    {"retiring_percent",                ALL,   LOAD_LOOP,          25,  100, "A step fills nine or ten slots in 2 or 3 cycles"},
    {"retiring_percent",                ALL,   LOAD_MULTIPLY,       2,   35, "A step fills nine or ten slots in 16 to 32 cycles"},
    {"retiring_percent",                ALL,   LOAD_MEMORY,         0,   15, "A step fills nine or ten slots in the time of a read from main memory"},
    {"memory_bound_percent",            ALL,   LOAD_MULTIPLY,       0,   20, "The back end stalls, but nothing reads memory"},
    {"memory_bound_percent",            ALL,   LOAD_MEMORY,        40,  100, "Ten instructions wait for main memory"},

    /* The bar's value is the share that did not retire, and the word's is its enum share. */
    {"topdown",                         ALL,   LOAD_LOOP,           0,   75, "A step fills nine or ten slots in 2 or 3 cycles"},
    {"topdown",                         ALL,   LOAD_MEMORY,        85,  100, "A step fills nine or ten slots in the time of a read from main memory"},
    {"bottleneck",                      ALL,   LOAD_MULTIPLY,  SHARE_BACKEND, SHARE_BACKEND, "The back end stalls, but nothing reads memory"},
    {"bottleneck",                      ALL,   LOAD_MEMORY,    SHARE_MEMORY,  SHARE_BACKEND, "Each step waits for main memory, which not every core can tell from other stalls"},
};
/* clang-format on */

static bool is_for(const struct bound *bound, const char *column)
{
    char name[NAME_SIZE];
    for (const char *list = bound->columns; text_next_item(&list, " ", name, sizeof name);)
        if (strcmp(name, column) == 0)
            return true;
    return false;
}

size_t verify_bounds_find(const char *column, const char *cache,
                          const struct bound *bounds[BOUNDS_PER_COLUMN_MAX])
{
    size_t count = 0;
    for (const struct bound *bound = table; bound < table + COUNT_OF(table); bound++)
        if (count < BOUNDS_PER_COLUMN_MAX && is_for(bound, column) &&
            (!bound->cache || strcmp(bound->cache, cache) == 0))
            bounds[count++] = bound;
    return count;
}
