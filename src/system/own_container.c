#include "system/own_container.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

/* A runtime's marker file alone proves nothing: a machine's image is often built in a container. */
static bool is_contained(struct procfs *proc)
{
    /* The kernel's PROC_PID_INIT_INO. */
    const ino_t initial_namespace = 0xeffffffc;
    struct stat pids;
    struct statfs root;
    return (fstatat(proc->fd, "self/ns/pid", &pids, 0) == 0 && pids.st_ino != initial_namespace) ||
           (statfs("/", &root) == 0 && root.f_type == OVERLAYFS_SUPER_MAGIC);
}

enum container own_container_find(struct procfs *proc)
{
    if (!is_contained(proc))
        return CONTAINER_NONE;
    if (getenv("KUBERNETES_SERVICE_HOST"))
        return CONTAINER_KUBERNETES;
    if (access("/run/.containerenv", F_OK) == 0)
        return CONTAINER_PODMAN;
    return access("/.dockerenv", F_OK) == 0 ? CONTAINER_DOCKER : CONTAINER_NONE;
}
