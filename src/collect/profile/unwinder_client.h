/*
 * pmctop's end of the conversation with the unwinder. No call waits for it, and none trusts it. If
 * it crashes, hangs or sends nonsense, another takes its place, without the file that it was
 * reading.
 */
#pragma once

#include <poll.h>

#include "collect/profile/sampled_processes.h"
#include "collect/profile/unwinder_process.h"
#include "util/string_buffer.h"

#define UNWINDER_TIMEOUT (5 * SECOND)

enum {
    UNWINDER_BACKLOG_MAX = 32 << 20, /* bytes of requests that wait to be sent */
    UNWINDER_NAMES_MAX = 64 << 20,   /* bytes of names, before it must start anew */
};

/* The user's part of a stack. It is valid until the next call on the client. */
struct user_stack {
    struct entity *functions[UNWIND_DEPTH_MAX]; /* the innermost first; NULL for unknown code */
    size_t depth;
    bool is_whole;
    const char *source; /* of the first function, if there is a line */
    uint32_t line;
};

struct unwinder_client {
    struct code_files *files;
    struct orphans *orphans; /* of a launched command, or NULL */
    struct unwinder_process process;
    unsigned generation; /* counts the processes that were started */
    int64_t started_at;
    struct error problem; /* why the last one did not start, or had to end */

    struct buffer requests;
    size_t sent;
    struct buffer replies;
    size_t taken;
    size_t awaited;      /* samples without a reply */
    int64_t progress_at; /* since when the unwinder has owed a reply, and sent none */
    int64_t exchanged_at;
};

/* The client works without an unwinder too, and then refuses every sample. */
void unwinder_client_open(struct unwinder_client *client, struct code_files *files,
                          struct orphans *orphans);
void unwinder_client_close(struct unwinder_client *client);

/* Queues a sample. Returns false if there is no unwinder, or it has too much to do. */
bool unwinder_client_submit(struct unwinder_client *client, struct sampled_process *process,
                            const struct user_state *state, bool wants_line);

/* These fit sampled_processes_expire and code_files_expire. */
void unwinder_client_forget_space(void *client, uint32_t number);
void unwinder_client_forget_file(void *client, uint32_t number);

enum { UNWINDER_WAITS = 2 };

/*
 * Fills in what to poll for. After that, call unwinder_client_exchange. A few replies are not worth
 * a wake-up of their own, unless the caller `is_waiting` for them.
 */
void unwinder_client_waits(const struct unwinder_client *client, bool is_waiting,
                           struct pollfd waits[UNWINDER_WAITS]);

/* Sends and receives what it can, and hands over the files that the unwinder asks for. */
void unwinder_client_exchange(struct unwinder_client *client);

enum unwind_result {
    UNWIND_WAITING,
    UNWIND_DONE,
    UNWIND_FAILED, /* the unwinder that had the sample is gone */
};

/* Takes the stack of the oldest sample that was submitted, which went to `generation`. */
enum unwind_result unwinder_client_take(struct unwinder_client *client, unsigned generation,
                                        struct user_stack *stack);

/* The function for code that has no name, such as "libz.so.1+0x4f20". */
struct entity *unnamed_function(const char *object, uint64_t address);
