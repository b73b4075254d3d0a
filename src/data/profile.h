/*
 * A profile: the samples of one event, added up by task, stack and source line. It holds names and
 * no addresses. A finished profile never changes, so it is shared by counting references.
 */
#pragma once

#include "data/notice.h"
#include "data/profile_request.h"
#include "util/array.h"
#include "util/name_match.h"

/* The objects of code that has no file. */
#define OBJECT_KERNEL "[kernel]"
#define OBJECT_JIT "[jit]"
#define OBJECT_VDSO "[vdso]"

/* These functions, whose object is empty, stand for what is not known. */
#define FUNCTION_UNKNOWN "[unknown]"     /* code that lies in no file and no JIT map */
#define FUNCTION_TRUNCATED "[truncated]" /* the callers of a stack that is not whole */

/* The most frames in a stack, with those of the kernel. */
enum { STACK_DEPTH_MAX = 1024 };

/* Recordings store these numbers. */
enum profile_flag {
    PROFILE_USER_ONLY = 1 << 0, /* the events in the kernel were not sampled */
    PROFILE_SKID = 1 << 1,      /* a sample may lie some instructions after its event */
    PROFILE_THROTTLED = 1 << 2, /* the kernel paused the sampling, because it cost too much */
    PROFILE_PARTIAL = 1 << 3,   /* some of the tasks, or some of the time, were not sampled */
    PROFILE_LATE = 1 << 4,      /* some samples were named too late, and are in the next profile */
    PROFILE_FAILED = 1 << 5,    /* nothing could be sampled, and the notice says why */
    PROFILE_MERGED = 1 << 6,    /* a sum grew too large: see PROFILE_MERGED_NOTICE */
};

#define PROFILE_MERGED_NOTICE                                                                    \
    "The sum of the samples reached its limit of memory, so tasks that have exited are merged, " \
    "and the lightest stacks may have lost their callers."

/* What was sampled, and how well. */
struct profile_info {
    char event[NAME_SIZE]; /* as in the run's events; "task_clock" is CPU time */
    bool in_nanoseconds;   /* weights are times, and not numbers of events */
    unsigned frequency;
    struct profile_target target;
    unsigned flags;
    int64_t duration;         /* the time during which the target was sampled */
    uint64_t lost_samples;    /* dropped by the kernel, so that not even their tasks are known */
    uint64_t lost_weight;     /* an estimate of their weight */
    char notice[NOTICE_SIZE]; /* what the profile lacks, with the fix; or empty. Untrusted */
};

/* A node of the call tree. It also stands for the stack that ends in it. */
struct stack_frame {
    uint32_t caller;   /* the index of an earlier frame, or NO_FRAME for an outermost function */
    uint32_t function; /* an index in the profile's functions */
};

#define NO_FRAME UINT32_MAX

/* All samples that have the same task, stack and source line. */
struct profile_sample {
    uint32_t task;   /* an index in the profile's tasks */
    uint32_t stack;  /* the index of the innermost frame */
    uint32_t source; /* an index in the profile's sources, if there is a line */
    uint32_t line;   /* of the innermost frame, or 0 if it is not known */
    uint64_t count;  /* of samples */
    uint64_t weight; /* the events, or nanoseconds, that those samples stand for */
};

struct profile {
    struct profile_info info;
    struct list tasks;     /* entities of threads; a process stands for its main thread */
    struct list functions; /* entities of the kind ENTITY_FUNCTION, all with different ids */
    struct list sources;   /* the paths of source files, which are untrusted */
    struct stack_frame *frames;
    size_t frame_count;
    struct profile_sample *samples;
    size_t sample_count;

    /* The sums over `samples`. */
    uint64_t count;
    uint64_t weight;

    atomic_uint references;
};

static inline struct entity *profile_task(const struct profile *profile,
                                          const struct profile_sample *sample)
{
    return profile->tasks.items[sample->task];
}

/* The function of the frame with this index. */
static inline struct entity *profile_function(const struct profile *profile, uint32_t frame)
{
    return profile->functions.items[profile->frames[frame].function];
}

/* A PROFILE_FAILED profile, to take the place of one with this info that cannot be kept. */
struct profile *profile_new_dropped(const struct profile_info *info, const char *notice);

/* Both accept NULL. */
struct profile *profile_retain(struct profile *profile);
void profile_release(struct profile *profile);

/* An upper bound on the memory in use: a function that profiles share is charged to each. */
size_t profile_bytes(const struct profile *profile);

/* Whether the profile has all the samples of a row. Where it has not, the row's are unknown. */
bool profile_covers(const struct profile *profile, const struct entity *entity,
                    enum grouping grouping, bool subtree);

/* Adds the flags, the time and the losses of another profile of the same event. */
void profile_info_add(struct profile_info *sum, const struct profile_info *more);
