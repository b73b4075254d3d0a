#include "system/cgroup_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

enum { PATHS_MAX = 4096 };

/* Where systemd and the container runtimes mount hierarchies, with the longest paths first. */
static const char *const mounts[] = {"/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd",
                                     "/sys/fs/cgroup/cpu", "/sys/fs/cgroup"};

static long type_of(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 ? (long)status.f_type : 0;
}

void cgroup_paths_init(struct cgroup_paths *cgroups)
{
    *cgroups = (struct cgroup_paths){.root = -1};
    for (size_t i = 0; i < COUNT_OF(mounts); i++)
        if (type_of(mounts[i]) == CGROUP2_SUPER_MAGIC)
            text_copy(cgroups->mount, sizeof cgroups->mount, mounts[i]);
    cgroups->has_v1 = type_of("/sys/fs/cgroup") != CGROUP2_SUPER_MAGIC;
    if (cgroups->mount[0])
        cgroups->root = open(cgroups->mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void cgroup_paths_require(struct cgroup_paths *cgroups, const char *path)
{
    if (faccessat(cgroups->root, path + 1, F_OK, 0) != 0)
        file_close(&cgroups->root);
}

void cgroup_paths_free(struct cgroup_paths *cgroups)
{
    map_free(&cgroups->paths, free);
    file_close(&cgroups->root);
}

/* A cgroup's id is the handle of its folder. Returns false if ids cannot be looked up at all. */
static bool resolve(const struct cgroup_paths *cgroups, uint64_t id, char path[PATH_MAX])
{
    enum { FILEID_KERNFS = 0xfe };
    union {
        struct file_handle head;
        char bytes[sizeof(struct file_handle) + sizeof id];
    } handle = {{.handle_bytes = sizeof id, .handle_type = FILEID_KERNFS}};
    memcpy(handle.bytes + sizeof handle.head, &id, sizeof id);
    int fd = open_by_handle_at(cgroups->root, &handle.head, O_PATH | O_CLOEXEC);
    if (fd < 0 && errno != ESTALE)
        return false;
    char link[64];
    text_format(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = fd < 0 ? 0 : readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    bool gone = fd < 0;
    file_close(&fd);

    size_t skip = strlen(cgroups->mount);
    if (strncmp(path, cgroups->mount, skip) != 0)
        path[0] = '\0';
    else
        text_copy(path, PATH_MAX, path[skip] ? path + skip : "/");
    return gone || *path;
}

const char *cgroup_paths_path(struct cgroup_paths *cgroups, uint64_t id)
{
    char *path = map_get(&cgroups->paths, id);
    char found[PATH_MAX];
    if (!path && cgroups->root >= 0 && resolve(cgroups, id, found)) {
        if (cgroups->paths.length == PATHS_MAX)
            map_free(&cgroups->paths, free);
        path = xstrdup(found);
        map_put(&cgroups->paths, id, path);
    }
    return path;
}

bool cgroup_paths_contain(const char *top, const char *path)
{
    size_t length = strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '/' || !path[length]);
}

const char *cgroup_paths_strip_mount(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(mounts); i++)
        if (cgroup_paths_contain(mounts[i], path))
            return path + strlen(mounts[i]);
    return path;
}

bool cgroup_paths_may_exist(const char *path)
{
    bool mounted = false;
    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        long type = type_of(mounts[i]);
        if (type != CGROUP2_SUPER_MAGIC && type != CGROUP_SUPER_MAGIC)
            continue;
        char folder[PATH_MAX];
        text_format(folder, sizeof folder, "%s%s/cgroup.procs", mounts[i], path);
        if (access(folder, F_OK) == 0)
            return true;
        mounted = true;
    }
    return !mounted;
}
