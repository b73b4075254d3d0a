/*
 * Looks up the names of users and containers, and command lines. A lookup can wait for a directory
 * server, a disk, or a process whose address space is locked, so it runs on a worker thread.
 *
 * The engines make their entities without these names. Before a snapshot is published, each entity
 * is replaced by a copy with the names that are known by then. An unknown user is shown as the uid.
 */
#pragma once

#include "data/snapshot.h"

/* Longer command lines are cut. */
enum { CMDLINE_SIZE = 4096 };

struct name_lookup;

/* `proc_root` must stay valid until pmctop exits, since a stuck lookup may still read it. */
struct name_lookup *name_lookup_new(const char *proc_root);
void name_lookup_free(struct name_lookup *names);

/* Returns how many descriptors the lookups can hold if all of them are stuck. */
size_t name_lookup_descriptors(const struct name_lookup *names);

/* The capabilities that the caller must keep for the lookups of the processes seen so far. */
uint64_t name_lookup_capabilities(const struct name_lookup *names);

/*
 * Asks for the name of a process's user and, if `alive`, for its current command line. `previous`
 * is the entity that stood for the process so far, or NULL.
 */
void name_lookup_request(struct name_lookup *names, struct entity *entity,
                         const struct entity *previous, bool alive);

/* Starts the lookups that were asked for. */
void name_lookup_start(struct name_lookup *names);

/* Waits up to `timeout` for recent requests, then replaces the snapshot's entities. */
void name_lookup_fill_in(struct name_lookup *names, struct snapshot *snapshot, int64_t timeout);
