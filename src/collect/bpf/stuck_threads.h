/*
 * The threads that are waiting for a CPU, or blocked, when the maps are drained. The kernel adds up
 * such time only when it ends, so the part that has passed is counted here.
 */
#pragma once

#include "collect/bpf/process_table.h"

/* Set `table`, and zero the rest. Times are on the monotonic clock. */
struct stuck_threads {
    struct bpf_table *table;
    struct stuck_id {
        pid_t pid;
        pid_t tid;
    } * ids;
    size_t length;
    size_t capacity;
    int64_t counted_until;
    int64_t next_scan;
};

/* The wait before the slices of an entry, less the part that earlier drains have counted. */
uint64_t stuck_threads_take_wait(const struct stuck_threads *stuck, struct bpf_thread *thread,
                                 const struct slice_entry *entry);

/* Takes what a thread in scope did after the slices of an entry. */
void stuck_threads_note(struct stuck_threads *stuck, const struct bpf_process *process,
                        struct bpf_thread *thread, const struct slice_entry *entry);

/* Adds the threads of which no slice has told. With a new loader, this must be done once. */
bool stuck_threads_scan(struct stuck_threads *stuck, const struct loader *loader,
                        struct error *error);

/* Whether a thread may have woken and be starved, and a scan would not cost too much. */
bool stuck_threads_need_scan(const struct stuck_threads *stuck, const struct loader *loader);

/* What a thread has spent in its present state since the last drain. */
struct stuck_time {
    struct bpf_process *process;
    struct bpf_thread *thread;
    uint64_t time;
    bool throughout; /* it has been in that state since the last drain */
};

/* Visits the stuck threads, with their time up to `now`. `lost` says that slices are missing. */
void stuck_threads_count(struct stuck_threads *stuck, int64_t now, bool lost,
                         void (*visit)(const struct stuck_time *time, void *context),
                         void *context);

void stuck_threads_free(struct stuck_threads *stuck);
