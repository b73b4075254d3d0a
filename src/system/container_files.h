/*
 * Reads the names of containers from the files of Kubernetes, Docker and Podman. Any of these reads
 * can block, so they belong on a worker thread.
 */
#pragma once

#include <sys/types.h>

#include "data/cgroup_name.h"

/* A larger file names no container. */
enum { CONTAINER_FILE_MAX = 2 << 20, CONTAINER_NAME_SIZE = 256 };

struct container_query {
    char id[CONTAINER_ID_LENGTH + 1];
    char name[CONTAINER_NAME_SIZE]; /* empty until it is found */
};

/*
 * Fills in the names that it finds, and reads no file twice. The containers of the system have the
 * `owner` 0. Any other owner is a user, and then only files of that user are believed.
 */
void container_files_read(uid_t owner, struct container_query *queries, size_t length);
