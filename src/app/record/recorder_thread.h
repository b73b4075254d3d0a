/* Runs a recorder on a thread of its own, so that a disk that hangs holds up no scrape. */
#pragma once

#include "app/record/recorder.h"

struct recorder_thread;

/* Takes over a recorder that has begun, and zeroes the caller's copy. Returns NULL on failure. */
struct recorder_thread *recorder_thread_start(struct recorder *recorder, struct error *error);

/* Queues a copy. If the queue is full, the snapshot is recorded as dropped. */
void recorder_thread_add(struct recorder_thread *thread, const struct snapshot *snapshot);

/* False after a failure has ended the recording, and while snapshots are being dropped. */
bool recorder_thread_is_recording(const struct recorder_thread *thread);

/* Waits for the queue to be written, and frees the thread, which may be NULL. */
bool recorder_thread_close(struct recorder_thread *thread, struct error *error);
