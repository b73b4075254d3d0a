#include "collect/bpf/bpf_engine.h"

#include "collect/bpf/loader.h"

/* The program slows every context switch, which a run on a few processes does not justify. */
static bool suits(const struct engine *engine, const struct engine_request *request)
{
    (void)engine;
    return request->wide || request->per_cpu;
}

static bool start(struct engine *engine, struct procfs *proc, struct error *error)
{
    engine->state = loader_open(engine, proc, error);
    engine->machine.usage_fields |= 1U << USAGE_IRQ_TIME | 1U << USAGE_IO_WAIT_TIME;
    /* A task that blocks on a CPU of -C can wake on another, where nothing tells of it. */
    if (engine->scope->by_cpu)
        engine->machine.usage_fields &= ~(1U << USAGE_IO_WAIT_TIME);
    return engine->state != NULL;
}

static void stop(struct engine *engine)
{
    loader_close(engine->state);
}

const struct engine_ops bpf_engine = {
    .name = "bpf",
    .counts_on_cpus = true,
    .needs_privilege = true,
    .suits = suits,
    .start = start,
    .stop = stop,
};
