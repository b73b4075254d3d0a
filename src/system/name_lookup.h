/*
 * Looks up user names and command lines. A lookup can wait for a directory server, or for a process
 * whose address space is locked, so it runs on a worker thread.
 *
 * The engines make their entities without these names. Before a snapshot is published, each entity
 * is replaced by a copy with the names that are known by then. An unknown user is shown as the uid.
 */
#pragma once

#include "data/snapshot.h"

/* Longer command lines are cut. */
enum { CMDLINE_SIZE = 4096 };

struct names;

/* `proc_root` must stay valid until pmctop exits, since a stuck lookup may still read it. */
struct names *names_new(const char *proc_root);
void names_free(struct names *names);

/* Returns how many descriptors the lookups can hold if all of them are stuck. */
size_t names_descriptors(const struct names *names);

/*
 * Asks for the name of a process's user and, if `alive`, for its current command line. `previous`
 * is the entity that stood for the process so far, or NULL.
 */
void names_request(struct names *names, struct entity *entity, const struct entity *previous,
                   bool alive);

/* Starts the lookups that were asked for. */
void names_start(struct names *names);

/* Waits up to `timeout` for recent requests, then replaces the snapshot's entities. */
void names_fill_in(struct names *names, struct snapshot *snapshot, int64_t timeout);
