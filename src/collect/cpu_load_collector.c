/* The collector of the whole machine's load from /proc/stat, on every engine and for every scope.
 */
#include <stdlib.h>

#include "collect/collector.h"
#include "system/cpu_load.h"
#include "util/alloc.h"

struct cpu_load_collector {
    struct collector base;
    struct cpu_load load;
};

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    (void)run;
    (void)error;
    struct cpu_load_collector *self = xmalloc(sizeof *self);
    *self = (struct cpu_load_collector){.base.fd = -1};
    cpu_load_open(&self->load, setup->proc);
    return &self->base;
}

static void close_collector(struct collector *collector)
{
    cpu_load_close(&((struct cpu_load_collector *)collector)->load);
    free(collector);
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)detail;
    (void)next_duration;
    (void)error;
    struct cpu_load_collector *self = (struct cpu_load_collector *)collector;
    snapshot->machine = cpu_load_read(&self->load, snapshot->duration);
    return true;
}

const struct collector_ops cpu_load_collector = {
    .name = "cpu_load",
    .open = open_collector,
    .close = close_collector,
    .collect = collect,
};
