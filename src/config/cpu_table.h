/* Finds the [cpu] sections that describe a CPU. doc/cpus.md describes the table. */
#pragma once

#include "config/config.h"

/* Describes this machine's CPU, whose PMUs are `pmus`. */
bool cpu_table_detect(const struct config *config, const struct core_pmus *pmus,
                      struct cpu_model *cpu, struct error *error);

/* Describes the CPU with this id, with SMT off, and gives the PMUs that it would have. */
bool cpu_table_assume(const struct config *config, const char *id, struct cpu_model *cpu,
                      struct core_pmus *pmus, struct error *error);

/* Describes a CPU that has only the kind of core of one section. */
bool cpu_table_describe(const struct config *config, const struct section *section,
                        struct cpu_model *cpu, struct error *error);

/* Gives the formulas the CPU's thresholds and help. What the user's files set stays as it is. */
void cpu_table_apply(struct config *config, struct cpu_model *cpu);
