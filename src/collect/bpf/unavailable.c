/* The bpf engine of a build without libbpf. */
#include "collect/engine.h"

static bool start(struct engine *engine, struct procfs *proc, struct error *error)
{
    (void)engine;
    (void)proc;
    return error_fail(error, "this pmctop was built without libbpf");
}

const struct engine_ops bpf_engine = {"bpf", .start = start};
