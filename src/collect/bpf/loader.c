#include "collect/bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The analyzer takes it that a function of a system header frees nothing, and so sees a leak. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

#include <preemptible.skel.h>
#include <slice.skel.h>

#include "util/alloc.h"
#include "util/array.h"

enum {
    SUMS_LEAST = 8192, /* in each map; one for each thread, name and CPU between two drains */
    SUMS_PER_CPU = 512,
    BATCH = 512,
    FLUSH_TRIES = 100,
};

/* Where a slot's count comes from: one of these, or the counter with that index. */
enum { FROM_TIME = -1, FROM_SWITCHES = -2 };

struct kernel {
    const struct pmu_support *machine;
    struct plan plan;
    struct slice_bpf *skeleton;
    int sources[SLOTS_MAX];
    unsigned counters;
    unsigned cpus;
    bool *online;
    struct slice_sum *pools; /* one for each CPU */
    unsigned side;

    /* The last drain. */
    size_t sum_size;
    struct slice_key *keys;
    size_t key_capacity;
    char *sums;
    size_t sum_capacity;
    struct drained *order;
    size_t order_capacity;
};

/* The program has the time and the switches at hand, which saves it two counter reads a switch. */
static void find_sources(struct kernel *kernel)
{
    const struct plan *plan = &kernel->plan;
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct encoding *encoding = &plan->slots[i].encoding;
        uint64_t config = encoding->config;
        bool software = encoding->type == PERF_TYPE_SOFTWARE && !encoding->levels;
        if (software && (config == PERF_COUNT_SW_TASK_CLOCK || config == PERF_COUNT_SW_CPU_CLOCK))
            kernel->sources[i] = FROM_TIME;
        else if (software && config == PERF_COUNT_SW_CONTEXT_SWITCHES)
            kernel->sources[i] = FROM_SWITCHES;
        else
            kernel->sources[i] = (int)kernel->counters++;
    }
}

/* The map keeps the counters open, so they cost pmctop no descriptors. Sets errno on failure. */
static bool open_group(const struct kernel *kernel, const struct perf_target *target, size_t first,
                       size_t length)
{
    int fds[SLOTS_MAX];
    if (!perf_event_open_group(&kernel->plan.slots[first], length, target, fds))
        return false;
    bool stored = true;
    for (size_t i = 0; i < length; i++) {
        unsigned index = target->cpu * kernel->counters + (unsigned)kernel->sources[first + i];
        stored = stored && bpf_map_update_elem(bpf_map__fd(kernel->skeleton->maps.counters), &index,
                                               &fds[i], BPF_ANY) == 0;
        close(fds[i]);
    }
    return stored;
}

static bool open_counters(const struct kernel *kernel, unsigned cpu)
{
    uint32_t pmu = pmu_support_pmu(kernel->machine, cores_kind_of(&kernel->machine->cores, cpu));
    const struct plan *plan = &kernel->plan;
    for (size_t first = 0, length; first < plan->slot_count; first += length) {
        bool hardware = first < plan->hardware_slots;
        length = hardware ? plan_group_length(plan, first) : 1;
        struct perf_target target = {
            .flags = PERF_KERNEL | PERF_ON_CPU, .pmu = hardware ? pmu : 0, .cpu = cpu};
        if (kernel->sources[first] >= 0 && !open_group(kernel, &target, first, length))
            return false;
    }
    return true;
}

/* Returns what the flush program does, or -errno: -ENXIO for a CPU that is offline. */
static int flush_cpu(const struct kernel *kernel, unsigned cpu)
{
    __u64 side = kernel->side;
    struct bpf_test_run_opts run = {.sz = sizeof run,
                                    .ctx_in = &side,
                                    .ctx_size_in = sizeof side,
                                    .flags = BPF_F_TEST_RUN_ON_CPU,
                                    .cpu = cpu};
    for (int tries = 0; tries < FLUSH_TRIES; tries++) {
        if (bpf_prog_test_run_opts(bpf_program__fd(kernel->skeleton->progs.flush), &run) != 0)
            return -errno;
        if (run.retval != FLUSH_BUSY)
            return (int)run.retval;
    }
    return -EBUSY;
}

/* Turns all CPUs to the other map, and gives counters to those that have come online. */
static bool flush_all(struct kernel *kernel, struct error *error)
{
    kernel->side = !kernel->side;
    for (unsigned cpu = 0; cpu < kernel->cpus; cpu++) {
        int outcome = flush_cpu(kernel, cpu);
        kernel->online[cpu] = outcome >= 0;
        /* Should this fail, the counts stay unknown and the next flush asks again. */
        if (outcome == FLUSH_COUNTERS_DEAD && open_counters(kernel, cpu))
            flush_cpu(kernel, cpu);
        if (outcome == -ENXIO) {
            struct slice_state asleep = {.side = kernel->side};
            bpf_map_update_elem(bpf_map__fd(kernel->skeleton->maps.states), &cpu, &asleep, BPF_ANY);
        } else if (outcome < 0) {
            errno = -outcome;
            return error_system(error, "cannot run the BPF program on CPU %u", cpu);
        }
    }
    return true;
}

static bool check_kernel(struct procfs *proc, struct error *error)
{
    /* The kernel's PROC_PID_INIT_INO. */
    const ino_t first_namespace = 0xeffffffc;
    struct stat status;
    if (fstatat(proc->fd, "self/ns/pid", &status, 0) == 0 && status.st_ino != first_namespace)
        return error_fail(error, "in a PID namespace, BPF would give the host's PIDs");
    char offsets[128];
    procfs_read_file(proc, "self/timens_offsets", offsets, sizeof offsets);
    const char *boot = strstr(offsets, "boottime");
    if (boot && strpbrk(boot, "123456789"))
        return error_fail(error, "in a time namespace, BPF would give the host's start times");
    return access("/sys/kernel/btf/vmlinux", R_OK) == 0 ||
           error_fail(error, "this kernel has no BTF at /sys/kernel/btf/vmlinux");
}

/* The two objects have the same programs and maps, so one skeleton serves for either. */
static bool open_object(struct kernel *kernel)
{
    kernel->skeleton = xcalloc(1, sizeof *kernel->skeleton);
    if (!kernel->skeleton || slice_bpf__create_skeleton(kernel->skeleton) != 0)
        return false;
    struct bpf_object_skeleton *parts = kernel->skeleton->skeleton;
    if (kernel->machine->kernel >= LINUX(7, 0))
        parts->data = preemptible_bpf__elf_bytes(&parts->data_sz);
    return bpf_object__open_skeleton(parts, NULL) == 0;
}

static bool load(struct kernel *kernel, const struct engine *engine, struct error *error)
{
    libbpf_set_print(NULL);
    if (!open_object(kernel))
        return error_system(error, "cannot open the BPF program");
    struct slice_bpf *skeleton = kernel->skeleton;
    skeleton->rodata->counter_count = kernel->counters;
    skeleton->rodata->own_pid = (__u32)getpid();
    skeleton->rodata->command_pid = (__u32)engine->command;
    skeleton->rodata->opened = (__u64)engine->opened;
    skeleton->rodata->has_wait = pmu_support_has_usage(kernel->machine, USAGE_WAIT_TIME);
    bpf_map__set_max_entries(skeleton->maps.counters, MAX(kernel->cpus * kernel->counters, 1U));
    bpf_map__set_max_entries(skeleton->maps.states, kernel->cpus);
    struct bpf_map *sums[] = {skeleton->maps.sums0, skeleton->maps.sums1};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        bpf_map__set_max_entries(sums[i], MAX(kernel->cpus * SUMS_PER_CPU, (unsigned)SUMS_LEAST));
        bpf_map__set_value_size(sums[i], (__u32)kernel->sum_size);
    }
    if (slice_bpf__load(skeleton) == 0)
        return true;
    if (errno == EPERM)
        return error_fail(error, "it needs root, or CAP_BPF and CAP_PERFMON");
    return error_system(error, "the kernel, which must be 5.14 or later, refused the BPF program");
}

static bool start(struct kernel *kernel, const struct engine *engine, struct error *error)
{
    int cpus = libbpf_num_possible_cpus();
    if (cpus <= 0)
        return error_fail(error, "cannot read /sys/devices/system/cpu/possible");
    kernel->cpus = (unsigned)cpus;
    kernel->online = xcalloc(kernel->cpus, sizeof *kernel->online);
    kernel->pools = xcalloc(kernel->cpus, sizeof *kernel->pools);
    if (!kernel->online || !kernel->pools)
        return error_no_memory(error);
    find_sources(kernel);
    if (kernel->counters > SLICE_COUNTERS_MAX)
        return error_fail(error, "it reads at most %d counters", SLICE_COUNTERS_MAX);
    kernel->sum_size =
        offsetof(struct slice_sum, counters) + kernel->counters * sizeof(struct slice_counter);

    bool loaded = load(kernel, engine, error);
    malloc_trim(0); /* libbpf is done with its copy of the kernel's types */
    if (!loaded)
        return false;
    for (unsigned cpu = 0; cpu < kernel->cpus; cpu++)
        if (!open_counters(kernel, cpu) && flush_cpu(kernel, cpu) != -ENXIO)
            return error_system(error, "cannot open counters on CPU %u", cpu);
    return slice_bpf__attach(kernel->skeleton) == 0 ||
           error_system(error, "cannot attach the BPF program");
}

struct kernel *kernel_open(const struct engine *engine, struct procfs *proc, struct error *error)
{
    if (!check_kernel(proc, error))
        return NULL;
    struct kernel *kernel = xcalloc(1, sizeof *kernel);
    if (!kernel) {
        error_no_memory(error);
        return NULL;
    }
    kernel->machine = &engine->machine;
    kernel->plan = engine->plan;
    if (start(kernel, engine, error))
        return kernel;
    kernel_close(kernel);
    return NULL;
}

void kernel_close(struct kernel *kernel)
{
    slice_bpf__destroy(kernel->skeleton);
    free(kernel->online);
    free(kernel->pools);
    free(kernel->keys);
    free(kernel->sums);
    free(kernel->order);
    free(kernel);
}

unsigned kernel_cpu_limit(const struct kernel *kernel)
{
    return kernel->cpus;
}

bool kernel_cpu_is_online(const struct kernel *kernel, unsigned cpu)
{
    return kernel->online[cpu];
}

static bool reserve(struct kernel *kernel, size_t length)
{
    struct slice_key *keys =
        array_reserve(kernel->keys, &kernel->key_capacity, length, sizeof *keys);
    kernel->keys = keys ? keys : kernel->keys;
    char *sums = array_reserve(kernel->sums, &kernel->sum_capacity, length, kernel->sum_size);
    kernel->sums = sums ? sums : kernel->sums;
    struct drained *order =
        array_reserve(kernel->order, &kernel->order_capacity, length, sizeof *order);
    kernel->order = order ? order : kernel->order;
    return keys && sums && order;
}

static int oldest_first(const void *left, const void *right)
{
    const struct slice_sum *a = ((const struct drained *)left)->sum;
    const struct slice_sum *b = ((const struct drained *)right)->sum;
    int order = COMPARE(a->process_start, b->process_start);
    return order != 0 ? order : COMPARE(a->last, b->last);
}

static int by_thread(const void *left, const void *right)
{
    const struct drained *a = left;
    const struct drained *b = right;
    int order = COMPARE(a->key->tid, b->key->tid);
    order = order != 0 ? order : COMPARE(a->key->token, b->key->token);
    return order != 0 ? order : COMPARE(a->sum->last, b->sum->last);
}

/* A thread's slices on several CPUs interleave, so only all its sums together tell of its wait. */
static void gather_waits(struct drained *sums, size_t length)
{
    qsort(sums, length, sizeof *sums, by_thread);
    for (size_t i = 1; i < length; i++) {
        struct drained *older = &sums[i - 1];
        if (older->key->tid != sums[i].key->tid || older->key->token != sums[i].key->token)
            continue;
        older->newest = false;
        sums[i].wait_first = MIN(sums[i].wait_first, older->wait_first);
        sums[i].wait_seen += older->wait_seen;
    }
}

bool kernel_drain(struct kernel *kernel, const struct drained **sums, size_t *length,
                  struct error *error)
{
    int map =
        bpf_map__fd(kernel->side ? kernel->skeleton->maps.sums1 : kernel->skeleton->maps.sums0);
    if (!flush_all(kernel, error))
        return false;
    size_t taken = 0;
    __u32 position = 0;
    for (bool more = true, first = true; more; first = false) {
        __u32 count = BATCH;
        if (!reserve(kernel, taken + count))
            return error_no_memory(error);
        more = bpf_map_lookup_and_delete_batch(
                   map, first ? NULL : &position, &position, kernel->keys + taken,
                   kernel->sums + taken * kernel->sum_size, &count, NULL) == 0;
        if (!more && errno != ENOENT)
            return error_system(error, "cannot read the BPF map");
        taken += count;
    }
    for (size_t i = 0; i < taken; i++) {
        const struct slice_sum *sum = (const void *)(kernel->sums + i * kernel->sum_size);
        kernel->order[i] =
            (struct drained){&kernel->keys[i], sum, true, sum->wait_first, sum->wait};
    }
    gather_waits(kernel->order, taken);
    qsort(kernel->order, taken, sizeof *kernel->order, oldest_first);
    *sums = kernel->order;
    *length = taken;
    return true;
}

static struct count count_of(const struct slice_sum *sum, int source)
{
    if (source < 0)
        return (struct count){.value = source == FROM_TIME ? sum->time : sum->switches};
    const struct slice_counter *counter = &sum->counters[source];
    struct count count =
        reading_between(&(struct reading){0},
                        &(struct reading){counter->value, counter->enabled, counter->running});
    if (sum->blind & 1U << source)
        count_add(&count, (struct count){.quality = QUALITY_NOT_ATTACHED});
    return count;
}

void kernel_counts(const struct kernel *kernel, const struct slice_sum *sum, struct count *counts)
{
    const struct plan *plan = &kernel->plan;
    struct count slots[SLOTS_MAX];
    for (size_t i = 0; i < plan->slot_count; i++)
        slots[i] = count_of(sum, kernel->sources[i]);
    plan_fold(plan, slots, counts);
}

void kernel_pool(struct kernel *kernel, const struct drained *drained)
{
    struct slice_sum *pool = &kernel->pools[drained->key->cpu];
    const struct slice_sum *sum = drained->sum;
    pool->blind |= sum->blind;
    for (unsigned i = 0; i < kernel->counters; i++) {
        pool->counters[i].value += sum->counters[i].value;
        pool->counters[i].enabled += sum->counters[i].enabled;
        pool->counters[i].running += sum->counters[i].running;
    }
}

void kernel_take_pool(struct kernel *kernel, unsigned cpu, struct count *counts)
{
    kernel_counts(kernel, &kernel->pools[cpu], counts);
    kernel->pools[cpu] = (struct slice_sum){0};
}
