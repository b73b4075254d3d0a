/* What holds for all snapshots of a run: the machine, the engine and the events. */
#pragma once

#include "data/count.h"
#include "data/notice.h"
#include "util/macros.h"
#include "util/name_match.h"

enum { NOTICES_MAX = 8, NATIVE_SIZE = 192 };

struct run_event {
    char name[NAME_SIZE];
    char bound_to[NATIVE_SIZE]; /* the EVENT of NAME=EVENT, or empty */
    char native[NATIVE_SIZE];   /* the event that is really counted */
    char encoding[NATIVE_SIZE]; /* what the kernel was asked for; empty if no counter gives it */
    char cache[8];              /* the level of a generic cache event, or empty */
    bool in_nanoseconds;
    unsigned quality;         /* 0, or the flag that says why the event cannot be counted */
    char reason[NOTICE_SIZE]; /* the same reason, in words */
};

/* How new processes are found. */
enum discovery { DISCOVERY_BPF, DISCOVERY_NETLINK, DISCOVERY_SCAN };

/* What can go wrong in the course of a run. */
enum warning { WARNING_IMPLAUSIBLE, WARNING_OUT_OF_COUNTERS, WARNING_SHORT_INTERVAL, WARNINGS };

struct run {
    char host[72];
    char engine[8];
    bool kernel_level; /* counts include the time spent in the kernel */
    enum discovery discovery;
    char polling[80];           /* why discovery has to scan /proc, or empty */
    char fallback[NOTICE_SIZE]; /* why "auto" could not use the bpf engine, or empty */
    bool per_cpu;               /* the engine counts on CPUs */
    bool partial_scope;         /* the scope leaves some processes out */
    unsigned cpus;

    size_t event_count;
    struct run_event events[EVENTS_MAX];

    /* What is missing on this machine, each with its fix; the most important first. */
    size_t notice_count;
    struct notice notices[NOTICES_MAX];

    /* The notice to show for each warning that a snapshot can have. These are not recorded. */
    struct notice warnings[WARNINGS];
};

/* The index of an event, or -1. */
int run_find_event(const struct run *run, const char *name);

/* The same for an event such as wait_time. It is -1 if the user has bound the name to another. */
int run_find_time_part(const struct run *run, const char *name);

bool run_can_count(const struct run *run, const char *name);

/* "user+kernel" or "user" */
const char *run_levels(const struct run *run);

/* "bpf", "netlink" or "scan" */
const char *run_discovery(const struct run *run);

/* The counts of a task that did nothing: zero, or unknown for an event that cannot be counted. */
void run_zero_counts(const struct run *run, struct count *counts);

/* Adds a notice, unless the run has NOTICES_MAX already. */
void run_add_notice(struct run *run, struct notice notice);
