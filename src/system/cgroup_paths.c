#include "system/cgroup_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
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

/* Whether the first `length` bytes of a list with commas have this item. */
static bool list_has(const char *list, size_t length, const char *wanted)
{
    for (size_t at = 0, size; at <= length; at += size + 1) {
        size = MIN(strcspn(list + at, ","), length - at);
        if (size == strlen(wanted) && strncmp(list + at, wanted, size) == 0)
            return true;
    }
    return false;
}

bool cgroup_paths_of_controller(const char *text, const char *controller, char *path, size_t size)
{
    *path = '\0';
    /* A last line without its end was cut off. */
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *list = memchr(text, ':', (size_t)(end - text));
        const char *colon = list ? memchr(list + 1, ':', (size_t)(end - list - 1)) : NULL;
        if (colon && list_has(list + 1, (size_t)(colon - list - 1), controller)) {
            text_copy(path, MIN(size, (size_t)(end - colon)), colon + 1);
            return true;
        }
    }
    return false;
}

/* mountinfo writes blanks and backslashes as three octal digits. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to =
            (char)(escaped ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
    return text;
}

/* Takes the mount of a line of mountinfo, if it has the hierarchy and shows more than `mount`. */
static void try_mount(char *line, const char *controller, struct cgroup_mount *mount)
{
    enum { ROOT = 3, POINT };
    const char *type = *controller ? " - cgroup " : " - cgroup2 ";
    const char *options = strrchr(line, ' ');
    if (!options || !strstr(line, type) ||
        (*controller && !list_has(options + 1, strcspn(options + 1, "\n"), controller)))
        return;
    char *fields[POINT + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strsep(&line, " ")))
            return;
    const char *root = strcmp(fields[ROOT], "/") == 0 ? "" : unescape(fields[ROOT]);
    if (mount->fd >= 0 && strlen(root) >= strlen(mount->root))
        return;
    /* Another file system may have been mounted over it. */
    int fd = open(unescape(fields[POINT]), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || faccessat(fd, "cgroup.procs", F_OK, 0) != 0) {
        file_close(&fd);
        return;
    }
    file_close(&mount->fd);
    mount->fd = fd;
    text_copy(mount->root, sizeof mount->root, root);
}

bool cgroup_paths_open_mount(struct procfs *proc, const char *controller,
                             struct cgroup_mount *mount)
{
    *mount = (struct cgroup_mount){.fd = -1, .is_v1 = *controller != '\0'};
    int fd = openat(proc->fd, "self/mountinfo", O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        file_close(&fd);
        return procfs_note_failure(proc, "self/mountinfo");
    }
    /* A machine with containers has thousands of mounts, but the cgroups are among the first. */
    char line[2 * PATH_MAX];
    while ((mount->fd < 0 || *mount->root) && fgets(line, sizeof line, file))
        try_mount(line, controller, mount);
    fclose(file);
    return mount->fd >= 0;
}

int cgroup_paths_open(struct procfs *proc, const char *controller, const char *path)
{
    struct cgroup_mount mount;
    if (!cgroup_paths_open_mount(proc, controller, &mount) &&
        !cgroup_paths_open_mount(proc, "", &mount))
        return -1;
    int folder = -1;
    if (*path && cgroup_paths_contain(mount.root, path)) {
        char name[PATH_MAX];
        text_format(name, sizeof name, ".%s", path + strlen(mount.root));
        folder = openat(mount.fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    file_close(&mount.fd);
    return folder;
}
