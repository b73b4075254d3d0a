/* The collector of each CPU's load from /proc/stat, for the engines that do not count on CPUs. */
#include <stdlib.h>

#include "collect/collector.h"
#include "system/cpu_load.h"
#include "util/alloc.h"

struct cpu_load_collector {
    struct collector base;
    struct procfs *proc;
    struct cpu_load load;
};

static bool is_wanted(const struct collector_setup *setup)
{
    return setup->detail.cpus;
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    (void)run;
    (void)error;
    struct cpu_load_collector *self = xmalloc(sizeof *self);
    *self = (struct cpu_load_collector){.base.fd = -1, .proc = setup->proc};
    cpu_load_read(&self->load, self->proc, NULL);
    return &self->base;
}

static void close_collector(struct collector *collector)
{
    cpu_load_free(&((struct cpu_load_collector *)collector)->load);
    free(collector);
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)detail;
    (void)next_duration;
    (void)error;
    struct cpu_load_collector *self = (struct cpu_load_collector *)collector;
    cpu_load_read(&self->load, self->proc, snapshot);
    return true;
}

const struct collector_ops cpu_load_collector = {
    .name = "cpu_load",
    .provides = PROVIDES_CPUS,
    .is_wanted = is_wanted,
    .open = open_collector,
    .close = close_collector,
    .collect = collect,
};
