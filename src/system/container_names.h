/*
 * Keeps the names of the containers that processes are in, and has a worker thread look for those
 * that are missing. A runtime may write a name after the container has started, so the search is
 * repeated, ever less often. A name that was found never changes.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct container;
struct container_names;

struct container_names *container_names_new(size_t workers_max);

/* Release all containers first. */
void container_names_free(struct container_names *names);

/* Returns the container that has this cgroup, or NULL if there is none. */
struct container *container_names_retain(struct container_names *names, const char *cgroup);

/* `container` may be NULL. Its name is forgotten with the last reference. */
void container_names_release(struct container_names *names, struct container *container);

/*
 * Returns the name of `container`, which may be NULL. While the name is not known, returns NULL,
 * and asks for it if another try is due.
 */
const char *container_names_get(struct container_names *names, struct container *container);

/* The capabilities without which the files of some container may be closed to this user. */
uint64_t container_names_capabilities(const struct container_names *names);

/* Starts the searches that were asked for. */
void container_names_start(struct container_names *names);

/* Takes the names that are found by `deadline`, on the monotonic clock. */
void container_names_wait(struct container_names *names, int64_t deadline);
