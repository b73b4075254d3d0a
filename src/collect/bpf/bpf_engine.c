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
