/* The bpf engine: counters on each CPU, which a BPF program reads at every context switch. */
#pragma once

#include "collect/engine.h"

/* Its `state` is a struct loader. */
extern const struct engine_ops bpf_engine;
