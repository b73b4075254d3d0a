/* The simulated CPU, as machine.py writes it. The two files must agree on this layout. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    KINDS_MAX = 2,
    CHARACTERS_MAX = 32,
    CODES_MAX = 128,
    HELD_MAX = 8,
    MEMBERS_MAX = 32,
    NAME_SIZE = 16,
    FIRST_FIXED = 32, /* in a mask of counters, the general ones are below this bit */
};

/* What a group asks of the PMU: for each hardware event, the mask of counters that can count it. */
struct demand {
    uint64_t pinned;
    uint64_t length;
    uint64_t counters[MEMBERS_MAX];
};

struct code {
    uint64_t type; /* a generic type, or PERF_TYPE_RAW */
    uint64_t config;
    uint64_t counters;
    double counts[CHARACTERS_MAX]; /* in a nanosecond, or in the whole of a fixed load */
};

/* The PMU of one kind of core. */
struct kind {
    uint64_t type;
    double time_share;
    uint64_t other_counters[256]; /* for a code that is not listed, by its low byte */
    uint64_t held_count;
    struct demand held[HELD_MAX]; /* on each CPU: the watchdog, and the groups of --hold */
    uint64_t code_count;
    struct code codes[CODES_MAX];
};

struct character {
    char name[NAME_SIZE];
    uint64_t is_fixed_load;
    double kernel_share;
};

struct machine {
    char release[NAME_SIZE]; /* of the kernel, or empty to keep the real one */
    uint64_t is_arm;
    uint64_t has_extended_types;
    uint64_t read_delay; /* nanoseconds for each hardware counter */
    uint64_t character_count;
    struct character characters[CHARACTERS_MAX]; /* the first is the default */
    uint64_t kind_count;
    struct kind kinds[KINDS_MAX];
};

const struct machine *machine(void);

/* The kinds of core alternate, so that any two neighbouring CPUs of the host have both. */
size_t machine_kind_of_cpu(int cpu);
