/* The kernel's process connector: netlink messages that say when to look at /proc. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

enum change_kind {
    CHANGE_FORK,   /* a new process; `parent` is set */
    CHANGE_THREAD, /* a new thread */
    CHANGE_EXEC,
    CHANGE_RENAME,
    CHANGE_USER,
    CHANGE_EXIT, /* of one thread */
};

struct change {
    enum change_kind kind;
    pid_t pid;
    pid_t tid;
    pid_t parent;
};

typedef void change_handler(const struct change *change, void *context);

struct proc_connector;

/* Subscribes to the messages. Returns NULL if the kernel refuses, or does not answer. */
struct proc_connector *proc_connector_open(change_handler *handler, void *context,
                                           struct error *error);
void proc_connector_close(struct proc_connector *connector);

/* Readable when there are changes. */
int proc_connector_fd(const struct proc_connector *connector);

/*
 * Passes waiting changes to the handler, for no longer than `duration`. Returns true if it reached
 * the end of the queue.
 */
bool proc_connector_receive(struct proc_connector *connector, int64_t duration);

/*
 * Whether renames were filtered out since the last call. That happens for a second at a time, when
 * a process renames itself over and over.
 */
bool proc_connector_take_muted(struct proc_connector *connector);

/* The number of changes that the kernel has dropped since the last call. */
uint64_t proc_connector_take_losses(struct proc_connector *connector);

/* Decodes the payload of a message. Returns false if it is malformed, or of no interest. */
bool proc_connector_parse(const void *payload, size_t length, struct change *change);
