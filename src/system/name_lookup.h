/*
 * Looks up the names of users and containers, and command lines. A lookup can wait for a directory
 * server, a disk, or a process whose address space is locked, so it runs on a worker thread.
 *
 * The engines make their entities without these names. Before a snapshot is published, each entity
 * is replaced by a copy with the names that are known by then. An unknown user is shown as the uid.
 */
#pragma once

#include "data/snapshot.h"
#include "system/cmdline_lookup.h"

struct name_lookup;

/* `proc_root` must stay valid until pmctop exits, since a stuck lookup may still read it. `rules`
 * may be NULL. */
struct name_lookup *name_lookup_new(const char *proc_root, struct program_rules *rules);
void name_lookup_free(struct name_lookup *names);

struct program_rules *name_lookup_rules(const struct name_lookup *names);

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

/* Forgets the program of a process, which may be NULL. An exec need not change the command. */
void name_lookup_note_exec(struct name_lookup *names, const struct entity *process);

/* The program that has been found for a process, or NULL. */
const char *name_lookup_program(struct name_lookup *names, const struct entity *process);

/*
 * Waits briefly for the command line that was requested. In one interval, these waits together take
 * no longer than the `timeout` of the last name_lookup_fill_in.
 */
void name_lookup_await(struct name_lookup *names, const struct entity *process);

/* The copy of a process in the last snapshot that had it, or else the process itself. */
const struct entity *name_lookup_latest(const struct name_lookup *names,
                                        const struct entity *process);

/* For a thread that may wait: looks up a process, and returns a copy that lasts until the next
 * call. If it timed out, a later call may still find the program. */
const struct entity *name_lookup_now(struct name_lookup *names, struct entity *process,
                                     bool *timed_out);

/* Asks again for the command lines of those processes that ran and whose titles matter. */
void name_lookup_follow_titles(struct name_lookup *names, const struct snapshot *snapshot,
                               enum title_detail titles);

/* Workers that have already started keep only those of their capabilities that are in this set. */
void name_lookup_restrict(struct name_lookup *names, uint64_t capabilities);

/* Starts the lookups that were asked for. */
void name_lookup_start(struct name_lookup *names);

/* Waits up to `timeout` for recent requests, then replaces the snapshot's entities. */
void name_lookup_fill_in(struct name_lookup *names, struct snapshot *snapshot, int64_t timeout);
