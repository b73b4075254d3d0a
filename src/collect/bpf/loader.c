#include "collect/bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The analyzer assumes that a function of a system header frees nothing, and so sees a leak. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

#include <preemptible.skel.h>
#include <slice.skel.h>

#include "system/lockdown.h"
#include "system/suspend.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/debug_log.h"
#include "util/file.h"

enum {
    SUMS_MIN = 8192, /* in each map; one for each thread, name and CPU between two drains */
    SUMS_PER_CPU = 512,
    BLOCKED_MIN = 2048, /* tasks that are in uninterruptible sleep at one time */
    BLOCKED_PER_CPU = 256,
    BATCH = 512,
    FLUSH_TRIES = 100,
};

/* Where a slot's count comes from: one of these, or the counter with that index. */
enum { FROM_TIME = -1, FROM_SWITCHES = -2 };

struct loader {
    const struct pmu_support *machine;
    const struct scope *scope;
    struct plan plan;
    struct slice_bpf *skeleton;
    struct bpf_link *cut_at_move;
    int64_t attached_at; /* since boot */
    int sources[SLOTS_MAX];
    unsigned counters;
    unsigned cpus;
    bool *online;
    struct slice_sum *pools; /* one for each CPU */
    unsigned side;
    bool traces_interrupts;
    bool saw_full_cpu;
    struct suspended_time suspended; /* at the last flush */

    /* The results of the last drain. */
    size_t sum_size;
    struct slice_key *keys;
    size_t key_capacity;
    char *sums;
    size_t sum_capacity;
    struct slice_entry *entries;
    size_t entry_capacity;
};

/* The program knows the time and the switches itself, which saves two counter reads per switch. */
static void find_sources(struct loader *loader)
{
    const struct plan *plan = &loader->plan;
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct encoding *encoding = &plan->slots[i].encoding;
        uint64_t config = encoding->config;
        bool software = encoding->type == PERF_TYPE_SOFTWARE && !encoding->levels;
        if (software && (config == PERF_COUNT_SW_TASK_CLOCK || config == PERF_COUNT_SW_CPU_CLOCK))
            loader->sources[i] = FROM_TIME;
        /* That tracepoint's own counter would add a task's last switch, unlike on perf. */
        else if ((software && config == PERF_COUNT_SW_CONTEXT_SWITCHES) ||
                 strcmp(encoding->native, "sched:sched_switch") == 0)
            loader->sources[i] = FROM_SWITCHES;
        else
            loader->sources[i] = (int)loader->counters++;
    }
}

/* The map keeps the counters open, so they cost pmctop no descriptors. Sets errno on failure. */
static bool open_group(const struct loader *loader, const struct perf_target *target, size_t first,
                       size_t length)
{
    int fds[SLOTS_MAX];
    if (!perf_event_open_group(&loader->plan.slots[first], length, target, fds))
        return false;
    bool stored = true;
    for (size_t i = 0; i < length; i++) {
        unsigned index = target->cpu * loader->counters + (unsigned)loader->sources[first + i];
        stored = stored && bpf_map_update_elem(bpf_map__fd(loader->skeleton->maps.counters), &index,
                                               &fds[i], BPF_ANY) == 0;
        close(fds[i]);
    }
    return stored;
}

static bool open_counters(const struct loader *loader, unsigned cpu)
{
    debug_log("bpf: opening the counters of CPU %u", cpu);
    uint32_t pmu =
        pmu_support_pmu(loader->machine, core_pmus_kind_of(&loader->machine->cores, cpu));
    const struct plan *plan = &loader->plan;
    for (size_t first = 0, length; first < plan->slot_count; first += length) {
        bool hardware = first < plan->hardware_slots;
        length = hardware ? plan_group_length(plan, first) : 1;
        struct perf_target target = {.flags = pmu_support_flags(loader->machine) | PERF_ON_CPU,
                                     .pmu = hardware ? pmu : 0,
                                     .cpu = cpu};
        if (loader->sources[first] >= 0 && !open_group(loader, &target, first, length))
            return false;
    }
    return true;
}

/* Returns what the flush program does, or -errno: -ENXIO for a CPU that is offline. */
static int flush_cpu(const struct loader *loader, unsigned cpu)
{
    __u64 side = loader->side;
    struct bpf_test_run_opts run = {.sz = sizeof run,
                                    .ctx_in = &side,
                                    .ctx_size_in = sizeof side,
                                    .flags = BPF_F_TEST_RUN_ON_CPU,
                                    .cpu = cpu};
    for (int tries = 0; tries < FLUSH_TRIES; tries++) {
        if (bpf_prog_test_run_opts(bpf_program__fd(loader->skeleton->progs.flush), &run) != 0)
            return -errno;
        if (!(run.retval & FLUSH_BUSY))
            return (int)run.retval;
    }
    return -EBUSY;
}

static bool set_state(const struct loader *loader, unsigned cpu, const struct slice_state *state)
{
    return bpf_map_update_elem(bpf_map__fd(loader->skeleton->maps.states), &cpu, state, BPF_ANY) ==
           0;
}

/*
 * Switches all CPUs to the other map, and gives counters to those that have come online. After a
 * suspend the boot CPU needs new ones too: its counters seem to run, but nothing programs them
 * again.
 */
static bool flush_all(struct loader *loader, struct error *error)
{
    struct suspended_time suspended = suspend_read();
    bool resumed = suspend_happened_since(loader->suspended);
    loader->suspended = suspended;
    loader->side = !loader->side;
    loader->skeleton->bss->left_out_side = loader->side;
    loader->saw_full_cpu = false;
    for (unsigned cpu = 0; cpu < loader->cpus; cpu++) {
        if (!scope_has_cpu(loader->scope, cpu))
            continue;
        int outcome = flush_cpu(loader, cpu);
        loader->online[cpu] = outcome >= 0;
        loader->saw_full_cpu |= outcome >= 0 && outcome & FLUSH_NEVER_IDLE;
        /* If opening fails, the counts stay unknown and the next flush tries again. */
        if (outcome >= 0 && (outcome & FLUSH_COUNTERS_DEAD || resumed) &&
            open_counters(loader, cpu))
            flush_cpu(loader, cpu);
        if (outcome == -ENXIO) {
            set_state(loader, cpu,
                      &(struct slice_state){.side = loader->side,
                                            .flushed_at = (__u64)clock_read(CLOCK_MONOTONIC)});
        } else if (outcome < 0) {
            errno = -outcome;
            return error_system(error, "cannot run the BPF program on CPU %u", cpu);
        }
    }
    return true;
}

static bool check_kernel(const struct engine *engine, struct procfs *proc, struct error *error)
{
    if (!engine->machine.kernel_level)
        return error_fail(error, "it needs root, or CAP_BPF and CAP_PERFMON");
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
static bool open_object(struct loader *loader)
{
    loader->skeleton = xcalloc(1, sizeof *loader->skeleton);
    if (slice_bpf__create_skeleton(loader->skeleton) != 0)
        return false;
    struct bpf_object_skeleton *parts = loader->skeleton->skeleton;
    if (loader->machine->kernel_version >= LINUX(7, 0))
        parts->data = preemptible_bpf__elf_bytes(&parts->data_sz);
    return bpf_object__open_skeleton(parts, NULL) == 0;
}

/* libbpf's warnings have the verifier's reasons, and must not reach the terminal. */
__attribute__((format(printf, 2, 0))) static int log_libbpf(enum libbpf_print_level level,
                                                            const char *format, va_list arguments)
{
    char text[512];
    if (level != LIBBPF_WARN)
        return 0;
    vsnprintf(text, sizeof text, format, arguments);
    debug_log("%s", text);
    return 0;
}

static bool load(struct loader *loader, const struct engine *engine, struct procfs *proc,
                 struct error *error)
{
    libbpf_set_print(log_libbpf);
    if (!open_object(loader))
        return error_system(error, "cannot open the BPF program");
    struct slice_bpf *skeleton = loader->skeleton;
    skeleton->rodata->counter_count = loader->counters;
    skeleton->rodata->own_pid = (__u32)getpid();
    skeleton->rodata->command_pid = (__u32)engine->command;
    skeleton->rodata->opened = (__u64)engine->opened;
    skeleton->rodata->has_wait = pmu_support_has_usage(loader->machine, USAGE_WAIT_TIME);
    skeleton->rodata->leaves_cpus_out = loader->scope->by_cpu;
    skeleton->rodata->traces_interrupts = loader->traces_interrupts;
    struct bpf_program *of_interrupts[] = {
        skeleton->progs.on_softirq_exit, skeleton->progs.on_irq_exit,
        skeleton->progs.on_softirq_entry, skeleton->progs.on_irq_entry};
    for (size_t i = 0; i < COUNT_OF(of_interrupts); i++)
        bpf_program__set_autoload(of_interrupts[i], loader->traces_interrupts);
    bpf_map__set_max_entries(skeleton->maps.blocked,
                             MAX(loader->cpus * BLOCKED_PER_CPU, (unsigned)BLOCKED_MIN));
    bpf_map__set_max_entries(skeleton->maps.counters, MAX(loader->cpus * loader->counters, 1U));
    bpf_map__set_max_entries(skeleton->maps.states, loader->cpus);
    struct bpf_map *sums[] = {skeleton->maps.sums0, skeleton->maps.sums1};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        bpf_map__set_max_entries(sums[i], MAX(loader->cpus * SUMS_PER_CPU, (unsigned)SUMS_MIN));
        bpf_map__set_value_size(sums[i], (__u32)loader->sum_size);
    }
    debug_log("bpf: loading the programs, for %u counters on %u CPUs", loader->counters,
              loader->cpus);
    if (slice_bpf__load(skeleton) == 0)
        return true;
    int cause = errno;
    if (lockdown_hides_kernel_memory(proc))
        return error_fail(error,
                          "lockdown=confidentiality forbids BPF to read the kernel's memory. "
                          "Fix: --engine perf, or boot with lockdown=integrity");
    if (cause == EPERM)
        return error_fail(error, "it needs root, or CAP_BPF and CAP_PERFMON");
    errno = cause;
    return error_system(error, "the kernel, which must be 5.14 or later, refused the BPF program");
}

/* Sets errno on failure. An offline CPU gets its counters when it comes back. */
static bool prepare_cpu(const struct loader *loader, unsigned cpu)
{
    if (!scope_has_cpu(loader->scope, cpu))
        return set_state(loader, cpu, &(struct slice_state){.left_out = true});
    return open_counters(loader, cpu) || flush_cpu(loader, cpu) == -ENXIO;
}

static bool start(struct loader *loader, const struct engine *engine, struct procfs *proc,
                  struct error *error)
{
    int cpus = libbpf_num_possible_cpus();
    if (cpus <= 0)
        return error_fail(error, "cannot read /sys/devices/system/cpu/possible");
    loader->cpus = (unsigned)cpus;
    loader->online = xcalloc(loader->cpus, sizeof *loader->online);
    loader->pools = xcalloc(loader->cpus, sizeof *loader->pools);
    find_sources(loader);
    if (loader->counters > SLICE_COUNTERS_MAX)
        return error_fail(error, "it reads at most %d counters", SLICE_COUNTERS_MAX);
    loader->sum_size =
        offsetof(struct slice_sum, counters) + loader->counters * sizeof(struct slice_counter);

    bool loaded = load(loader, engine, proc, error);
    malloc_trim(0); /* libbpf is done with its copy of the kernel's types */
    if (!loaded)
        return false;
    for (unsigned cpu = 0; cpu < loader->cpus; cpu++)
        if (!prepare_cpu(loader, cpu))
            return error_system(error, "cannot open counters on CPU %u", cpu);
    loader->cut_at_move =
        bpf_program__attach_raw_tracepoint(loader->skeleton->progs.cut_slice, "cgroup_attach_task");
    if (libbpf_get_error(loader->cut_at_move) || slice_bpf__attach(loader->skeleton) != 0)
        return error_system(error, "cannot attach the BPF program");
    loader->attached_at = clock_read(CLOCK_BOOTTIME);
    return true;
}

struct loader *loader_open(const struct engine *engine, struct procfs *proc, struct error *error)
{
    if (!check_kernel(engine, proc, error))
        return NULL;
    struct loader *loader = xcalloc(1, sizeof *loader);
    loader->machine = &engine->machine;
    loader->scope = engine->scope;
    loader->plan = engine->plan;
    loader->traces_interrupts = engine_traces_interrupts(engine, engine->wanted);
    loader->suspended = suspend_read();
    if (start(loader, engine, proc, error))
        return loader;
    loader_close(loader);
    return NULL;
}

void loader_close(struct loader *loader)
{
    bpf_link__destroy(loader->cut_at_move);
    slice_bpf__destroy(loader->skeleton);
    free(loader->online);
    free(loader->pools);
    free(loader->keys);
    free(loader->sums);
    free(loader->entries);
    free(loader);
}

unsigned loader_cpu_limit(const struct loader *loader)
{
    return loader->cpus;
}

bool loader_cpu_is_online(const struct loader *loader, unsigned cpu)
{
    return loader->online[cpu];
}

bool loader_traces_interrupts(const struct loader *loader)
{
    return loader->traces_interrupts;
}

bool loader_saw_full_cpu(const struct loader *loader)
{
    return loader->saw_full_cpu;
}

bool loader_scan(const struct loader *loader,
                 void (*visit)(const struct slice_stuck *thread, void *context), void *context,
                 struct error *error)
{
    struct slice_stuck found[128];
    int fd = bpf_iter_create(bpf_link__fd(loader->skeleton->links.scan));
    ssize_t length = fd < 0 ? -1 : 1;
    /* The kernel interrupts a read after a million threads, with EAGAIN. */
    while (fd >= 0 && ((length = read(fd, found, sizeof found)) > 0 || (length && errno == EAGAIN)))
        for (ssize_t i = 0; i < length / (ssize_t)sizeof found[0]; i++)
            visit(&found[i], context);
    bool scanned = length == 0 || error_system(error, "cannot scan the threads with BPF");
    file_close(&fd);
    return scanned;
}

static void reserve(struct loader *loader, size_t length)
{
    loader->keys = array_reserve(loader->keys, &loader->key_capacity, length, sizeof *loader->keys);
    loader->sums = array_reserve(loader->sums, &loader->sum_capacity, length, loader->sum_size);
    loader->entries =
        array_reserve(loader->entries, &loader->entry_capacity, length, sizeof *loader->entries);
}

bool loader_drain(struct loader *loader, struct slice_entry **sums, size_t *length,
                  struct error *error)
{
    int map =
        bpf_map__fd(loader->side ? loader->skeleton->maps.sums1 : loader->skeleton->maps.sums0);
    if (!flush_all(loader, error))
        return false;
    size_t taken = 0;
    __u32 position = 0;
    for (bool more = true, first = true; more; first = false) {
        __u32 count = BATCH;
        reserve(loader, taken + count);
        more = bpf_map_lookup_and_delete_batch(
                   map, first ? NULL : &position, &position, loader->keys + taken,
                   loader->sums + taken * loader->sum_size, &count, NULL) == 0;
        if (!more && errno != ENOENT)
            return error_system(error, "cannot read the BPF map");
        taken += count;
    }
    for (size_t i = 0; i < taken; i++) {
        const struct slice_sum *sum = (const void *)(loader->sums + i * loader->sum_size);
        int64_t moved_at = (int64_t)loader->skeleton->bss->moved_at[sum->pid % SLICE_MOVE_SLOTS];
        loader->entries[i] = (struct slice_entry){&loader->keys[i], sum,
                                                  .last_move = MAX(moved_at, loader->attached_at)};
    }
    slice_entries_order(loader->entries, taken);
    *sums = loader->entries;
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
    if (sum->dead_counters & 1U << source)
        count_add(&count, (struct count){.quality = QUALITY_NOT_ATTACHED});
    return count;
}

void loader_counts(const struct loader *loader, const struct slice_sum *sum, struct count *counts)
{
    const struct plan *plan = &loader->plan;
    struct count slots[SLOTS_MAX];
    for (size_t i = 0; i < plan->slot_count; i++)
        slots[i] = count_of(sum, loader->sources[i]);
    plan_fold(plan, slots, counts);
}

void loader_add_to_pool(struct loader *loader, const struct slice_entry *entry)
{
    struct slice_sum *pool = &loader->pools[entry->key->cpu];
    const struct slice_sum *sum = entry->sum;
    pool->dead_counters |= sum->dead_counters;
    for (unsigned i = 0; i < loader->counters; i++) {
        pool->counters[i].value += sum->counters[i].value;
        pool->counters[i].enabled += sum->counters[i].enabled;
        pool->counters[i].running += sum->counters[i].running;
    }
}

void loader_take_pool(struct loader *loader, unsigned cpu, struct count *counts)
{
    loader_counts(loader, &loader->pools[cpu], counts);
    loader->pools[cpu] = (struct slice_sum){0};
}
