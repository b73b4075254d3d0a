/* Describes the machine (CPU, kernel, settings) for a recording's header and for bug reports. */
#pragma once

#include "collect/pmu_support.h"

enum { FACTS_MAX = 32, FACT_KEY_SIZE = 32, FACT_SIZE = 192 };

/* The fact "scope" begins with one of these, or with the options that choose what is counted. */
#define SCOPE_OF_COMMAND "a command"
#define SCOPE_OF_ALL "all processes"

struct machine_info {
    size_t length;
    struct fact {
        char key[FACT_KEY_SIZE];
        char text[FACT_SIZE]; /* untrusted; empty if unknown */
    } facts[FACTS_MAX];
};

void machine_info_read(struct machine_info *info, const struct pmu_support *support,
                       struct procfs *proc);

/* Adds libpfm4's name for this CPU. Do not call it while the sampler, which owns libpfm4, runs. */
void machine_info_add_libraries(struct machine_info *info);

/* Adds a fact, and returns its text buffer for the caller to fill in. */
char *machine_info_add(struct machine_info *info, const char *key);

/* Returns the text of a fact, which is empty if the fact is unknown. */
const char *machine_info_fact(const struct machine_info *info, const char *key);

/* Writes the hypervisor or cloud, such as "KVM" or "Amazon EC2", or "" if none is detected. */
void machine_info_hypervisor(char text[FACT_SIZE]);
