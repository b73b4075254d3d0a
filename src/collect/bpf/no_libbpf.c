/* Stands in for the loader and the bpf collector in a build without libbpf. */
#include "collect/bpf/loader.h"
#include "collect/collector.h"

struct loader *loader_open(const struct engine *engine, struct procfs *proc, struct error *error)
{
    (void)engine;
    (void)proc;
    error_fail(error, "this pmctop was built without libbpf");
    return NULL;
}

void loader_close(struct loader *loader)
{
    (void)loader;
}

const struct collector_ops bpf_collector = {.name = "bpf"};
