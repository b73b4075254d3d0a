/* The facts about a machine that its numbers, and a bug report, depend on. */
#pragma once

#include "collect/pmu_support.h"

enum { FACTS_MAX = 32, FACT_KEY_SIZE = 32, FACT_SIZE = 192 };

struct machine_info {
    size_t length;
    struct fact {
        char key[FACT_KEY_SIZE];
        char text[FACT_SIZE]; /* untrusted; empty if unknown */
    } facts[FACTS_MAX];
};

void machine_info_read(struct machine_info *environment, const struct pmu_support *machine,
                       struct procfs *proc);

/* Adds what libpfm4 makes of this CPU. Not while a sampler runs, which owns that library. */
void machine_info_add_libraries(struct machine_info *environment);

/* Adds a fact, and gives its text to fill in. */
char *machine_info_add(struct machine_info *environment, const char *key);

/* The text of a fact; empty if it is unknown. */
const char *machine_info_fact(const struct machine_info *environment, const char *key);

/* Who runs this machine, such as "KVM" or "Amazon EC2"; empty if no hypervisor shows itself. */
void machine_info_hypervisor(char text[FACT_SIZE]);
