#include "doctor/loads.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LINE = 64, KB = 1 << 10, MB = 1 << 20 };

/*
 * The sizes are fixed, because a hypervisor may report any size for a cache. Current cores have an
 * L1 of 32 to 64 KB, an L2 of 256 KB to 4 MB, and at most 4,096 entries in a TLB. Each load runs
 * for some tens of milliseconds, so that multiplexed counters get several turns.
 */
/* clang-format off */
static const struct load loads[LOADS] = {
    [LOAD_LOOP]        = {"verify-loop",     STEP_ADD,      30000000,        0,     0, "independent additions"},
    [LOAD_MULTIPLY]    = {"verify-multiply", STEP_MULTIPLY,  4000000,        0,     0, "a chain of multiplications"},
    [LOAD_PREDICTABLE] = {"verify-predict",  STEP_BRANCH,   20000000,        0,     0, "a branch that is never taken"},
    [LOAD_RANDOM]      = {"verify-random",   STEP_BRANCH,    6000000,        0,     0, "a branch that is taken at random"},
    [LOAD_L1]          = {"verify-l1",       STEP_CHASE,     8000000,       KB,     0, "a pointer chase within the L1 cache"},
    [LOAD_L2]          = {"verify-l2",       STEP_CHASE,     5000000, 128 * KB,     0, "a pointer chase beyond the L1 cache, within the L2"},
    [LOAD_L3]          = {"verify-l3",       STEP_CHASE,     1000000,   8 * MB,     0, "a pointer chase beyond the L2 cache"},
    [LOAD_MEMORY]      = {"verify-memory",   STEP_CHASE,      250000, 128 * MB,     0, "a pointer chase beyond every cache"},
    [LOAD_DTLB]        = {"verify-dtlb",     STEP_CHASE,     1000000,        0, 16384, "a pointer chase beyond the TLB, within the caches"},
    [LOAD_CODE]        = {"verify-code",     STEP_CALL,      1500000, 512 * KB,     0, "random calls beyond the L1 instruction cache"},
    [LOAD_ITLB]        = {"verify-itlb",     STEP_CALL,       500000, 256 * KB, 16384, "random calls beyond the TLB"},
    [LOAD_STLB]        = {"verify-stlb",     STEP_CHASE,     3000000,        0,   256, "a pointer chase within the second level of the TLB"},
};
/* clang-format on */

const struct load *load_get(enum load_id id)
{
    return &loads[id];
}

/*
 * Addresses and directions come from the upper half of a linear congruential generator. Unlike a
 * ring of pointers it never repeats, so a prefetcher that remembers past misses learns nothing.
 */
#define MULTIPLIER UINT64_C(6364136223846793005)

/* clang-format off */
#if defined(__x86_64__)
#define HAS_STEPS true
#define RETURNS UINT32_C(0xc3c3c3c3)
#define FLUSH "clflush (%0)"
#define FENCE "mfence"
#define ADD(to) "add %[factor], %[" #to "]\n"
#define MULTIPLY "imul %k[factor], %k[random]\n"
#define CHOOSE "imul %[factor], %[random]\n inc %[random]\n mov %[random], %[choice]\n" \
               "shr $32, %[choice]\n and %[mask], %[choice]\n"
#define BRANCH "test %[choice], %[choice]\n jnz 2f\n"
#define LEAVE "jmp 3f\n"
#define CHASE "mov (%[memory], %[choice]), %[choice]\n add %[choice], %[random]\n"
#define CALL "add %[memory], %[choice]\n call *%[choice]\n"
#define REPEAT "dec %[steps]\n jnz 1b\n"
/* A call would overwrite the red zone, where the compiler may keep variables. */
#define AROUND_CALLS(code) "sub $128, %%rsp\n" code "add $128, %%rsp\n"
#define CLOBBERED "cc", "memory"
#elif defined(__aarch64__)
#define HAS_STEPS true
#define RETURNS UINT32_C(0xd65f03c0)
#define FLUSH "dc civac, %0"
#define FENCE "dsb sy"
#define ADD(to) "add %[" #to "], %[" #to "], %[factor]\n"
#define MULTIPLY "mul %w[random], %w[random], %w[factor]\n"
#define CHOOSE "mul %[random], %[random], %[factor]\n add %[random], %[random], #1\n" ADD(b) \
               "lsr %[choice], %[random], #32\n and %[choice], %[choice], %[mask]\n"
#define BRANCH "cmp %[choice], #0\n b.ne 2f\n"
#define LEAVE "b 3f\n"
#define CHASE "ldr %[choice], [%[memory], %[choice]]\n add %[random], %[random], %[choice]\n"
#define CALL "add %[choice], %[choice], %[memory]\n blr %[choice]\n"
#define REPEAT "subs %[steps], %[steps], #1\n b.ne 1b\n"
#define AROUND_CALLS(code) code
#define CLOBBERED "cc", "memory", "x30"
#else
#define HAS_STEPS false
#define RETURNS 0
#define FLUSH ""
#define FENCE ""
#endif

#if HAS_STEPS
/* The alignment keeps a step within one line, where every front end is at its fastest. */
#define START ".p2align 6\n 1:\n"
/* NOLINTBEGIN(bugprone-macro-parentheses): an asm template cannot be in parentheses. */
#define RUN(code)                                                                                 \
    __asm__ volatile(code                                                                         \
        : [steps] "+&r"(steps), [random] "+&r"(random), [choice] "+&r"(choice), [a] "+&r"(a),     \
          [b] "+&r"(b)                                                                            \
        : [factor] "r"(MULTIPLIER), [mask] "r"(state->mask), [memory] "r"(state->memory)          \
        : CLOBBERED)
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define RUN(code) (void)(steps + random + choice + a + b + state->mask)
#endif

void load_run(enum load_id id, const struct load_state *state)
{
    uint64_t steps = loads[id].steps;
    uint64_t random = 1;
    uint64_t choice = 0;
    uint64_t a = 0;
    uint64_t b = 0;
    switch (loads[id].step) {
    case STEP_ADD:
        RUN(START ".rept 2\n" ADD(random) ADD(choice) ADD(a) ADD(b) ".endr\n" REPEAT);
        break;
    case STEP_MULTIPLY:
        RUN(START ".rept 8\n" MULTIPLY ".endr\n" REPEAT);
        break;
    case STEP_BRANCH:
        RUN(START CHOOSE BRANCH ADD(a) REPEAT LEAVE "2:\n" ADD(b) REPEAT "3:\n");
        break;
    case STEP_CHASE:
        RUN(START CHOOSE CHASE ADD(a) REPEAT);
        break;
    case STEP_CALL:
        RUN(AROUND_CALLS(START CHOOSE CALL REPEAT));
        break;
    }
}
/* clang-format on */

/*
 * Evicts each line that the chase will read. It then misses even a last-level cache that is larger
 * than its memory. Each line holds its own offset, so the path is known without a read.
 */
static void flush_path(const struct load *load, const struct load_state *state)
{
    uint64_t random = 1;
    for (uint64_t i = 0; i < load->steps; i++) {
        random = random * MULTIPLIER + 1;
        uint64_t offset = random >> 32 & state->mask;
        random += offset;
        __asm__ volatile(FLUSH : : "r"(state->memory + offset) : "memory");
    }
    __asm__ volatile(FENCE : : : "memory");
}

/* Maps one file of return instructions over all of `memory`, as many times as it takes. */
static bool map_code(char *memory, size_t size, size_t bytes)
{
    uint32_t returns[KB];
    for (size_t i = 0; i < KB; i++)
        returns[i] = RETURNS;
    int fd = memfd_create("code", MFD_CLOEXEC);
    bool ok = fd >= 0;
    for (size_t at = 0; ok && at < bytes; at += sizeof returns)
        ok = write(fd, returns, sizeof returns) == sizeof returns;
    for (size_t at = 0; ok && at < size; at += bytes)
        ok = mmap(memory + at, bytes, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0) !=
             MAP_FAILED;
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool map_memory(const struct load *load, struct load_state *state)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = load->pages ? load->pages * page : load->bytes;
    bool has_data = load->step == STEP_CHASE && load->bytes;
    state->mask = size - LINE;
    state->memory = mmap(NULL, size, has_data ? PROT_READ | PROT_WRITE : PROT_READ,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state->memory == MAP_FAILED ||
        (load->step == STEP_CALL && !map_code(state->memory, size, load->bytes)))
        return false;
    /* Huge pages would fit the TLB. Where they do no harm, they keep page walks out of a chase. */
    madvise(state->memory, size, load->pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    for (size_t at = 0; has_data && at < size; at += LINE)
        *(uint64_t *)(void *)(state->memory + at) = at;
    /* Pages that are only read all share the kernel's page of zeros. */
    for (size_t at = 0; at < size; at += page)
        (void)*(volatile char *)(state->memory + at);
    return true;
}

bool load_prepare(enum load_id id, struct load_state *state)
{
    const struct load *load = &loads[id];
    *state = (struct load_state){.mask = id == LOAD_RANDOM ? UINT64_C(1) << 31 : 0};
    errno = ENOSYS;
    if (!HAS_STEPS || prctl(PR_SET_NAME, load->name) != 0 ||
        ((load->bytes || load->pages) && !map_memory(load, state)))
        return false;
    if (id == LOAD_MEMORY)
        flush_path(load, state);
    return true;
}
