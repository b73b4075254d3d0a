/* The records that a sampling event writes, and the attributes that ask for them in this layout. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include "symbol/protocol.h"

#define SAMPLE_FIELDS                                                               \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
     PERF_SAMPLE_CALLCHAIN)

/*
 * A software event that is asked for its fixed period takes a sample of every event. So another
 * field holds that place.
 */
#define SAMPLE_PERIOD_FIELD(is_fixed) ((is_fixed) ? PERF_SAMPLE_ADDR : PERF_SAMPLE_PERIOD)

/* The fields that the kernel has only for some architectures, and that only the unwinder needs. */
#define SAMPLE_USER_FIELDS \
    (UNWIND_REGISTER_MASK ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0)

/* Ends every record that is no sample. */
struct record_trailer {
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t id;
};

/* PERF_RECORD_SAMPLE. The registers and the stack follow the kernel's call chain. */
struct sample_record {
    struct perf_event_header header;
    uint64_t id; /* of the event that pmctop opened, even if the task has inherited that event */
    uint64_t ip;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t period; /* unless that is fixed */
    uint64_t chain_length;
    uint64_t chain[]; /* the innermost first, with PERF_CONTEXT_ marks among the addresses */
};

/* PERF_RECORD_MMAP2 */
struct mmap_record {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    uint64_t address;
    uint64_t length;
    uint64_t offset;
    uint32_t major;
    uint32_t minor;
    uint64_t inode;
    uint64_t inode_generation;
    uint32_t protection;
    uint32_t flags;
    char path[];
};

/* PERF_RECORD_COMM */
struct comm_record {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    char name[];
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t tid;
    uint32_t parent_tid;
};

/* PERF_RECORD_LOST */
struct lost_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t count;
};

/* Where a sampled task was in its own code. The pointers point into the record. */
struct user_state {
    uint64_t ip;               /* 0 for a thread of the kernel */
    const uint64_t *registers; /* NULL unless the unwinder knows the task's kind of code */
    const char *stack;
    size_t stack_size;
};

struct user_state sample_user_state(const struct sample_record *sample);

static inline unsigned record_cpu_mode(const struct perf_event_header *header)
{
    return header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

uint64_t record_time(const struct perf_event_header *header);
