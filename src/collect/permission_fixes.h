/* The commands that would give a user counters on this machine, each with its risk. */
#pragma once

#include "collect/pmu_support.h"

struct fix {
    char command[4 * NOTICE_SIZE]; /* or, where there is none, what to do in words */
    const char *risk;
    bool risk_is_plain; /* from the command itself, so a short notice can leave it out */
    bool on_host;       /* it would not work inside of a container */
};

struct fix fix_for_paranoid(int level);
struct fix fix_for_seccomp(const struct pmu_support *machine);
struct fix fix_for_descriptors(void);

/* Gives pmctop these capabilities, such as "PERFMON BPF": by sudo, or from its container. */
struct fix fix_for_privilege(const struct pmu_support *machine, const char *program,
                             const char *capabilities);

/* Gives the file `program` what the bpf engine needs, and lets only a group of its own run it. */
struct fix fix_by_setcap(const char *program);

extern const char risk_of_showing_processes[];
