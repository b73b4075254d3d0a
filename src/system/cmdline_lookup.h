/* Reads the command line of a process on a worker thread, and names its program from that. */
#pragma once

#include "data/entity.h"
#include "data/program_rules.h"
#include "util/slow_lookup.h"

/* Longer command lines are cut. The rules see more, since a main class follows its class path. */
enum { CMDLINE_SIZE = 4096, ARGUMENTS_SIZE = 256 << 10 };

/* What is known of a process. A text is NULL while it is unknown. */
struct cmdline {
    char *text;
    char *program;
    uint64_t hash; /* of all the arguments */
    bool is_title; /* the process has written over its arguments */
};

struct cmdline_lookup {
    struct slow_lookup head;
    const char *proc_root;
    struct program_rules *rules;
    char command[COMMAND_LENGTH_MAX + 1];
    uint64_t known_hash;

    /* Empty if nothing has changed, if the process is gone, or if it has another command by now. */
    struct cmdline found;
};

/* Returns NULL if the queue is full. */
struct cmdline_lookup *cmdline_lookup_submit(struct lookup_pool *pool, const char *proc_root,
                                             struct program_rules *rules,
                                             const struct entity *process, uint64_t known_hash);

struct cmdline cmdline_copy(const struct cmdline *cmdline);

/* Leaves `cmdline` empty. */
void cmdline_free(struct cmdline *cmdline);
