/* The commands that would give a user counters on this machine, each with its risk. */
#pragma once

#include "collect/pmu_support.h"

struct fix {
    char command[4 * NOTICE_SIZE]; /* or what to do in words, if no command does it */
    const char *risk;
    bool risk_is_obvious; /* a short notice can leave the risk out */
    bool on_host;         /* the command would not work inside a container */
};

struct fix fix_for_paranoid(int level);
struct fix fix_for_seccomp(const struct pmu_support *support);
struct fix fix_for_descriptors(void);

/* Gives pmctop capabilities, such as "PERFMON BPF", through sudo or the container's options. */
struct fix fix_for_privilege(const struct pmu_support *support, const char *program,
                             const char *capabilities);

/* Gives the file `program` the bpf engine's capabilities, and lets only one group run it. */
struct fix fix_by_setcap(const char *program);

extern const char risk_of_showing_processes[];
