#include "system/cpu_cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

enum { STAT_SIZE = 1024 };

/* The path for a call relative to the mount. `path` must lie in the mount. */
static const char *name_of(const struct cpu_cgroups *cgroups, const char *path, const char *file,
                           char name[PATH_MAX])
{
    text_format(name, PATH_MAX, ".%s/%s", path + strlen(cgroups->mount.root), file);
    return name;
}

static bool has_file(const struct cpu_cgroups *cgroups, const char *path, const char *file)
{
    char name[PATH_MAX];
    return faccessat(cgroups->mount.fd, name_of(cgroups, path, file, name), F_OK, 0) == 0;
}

static bool read_file(const struct cpu_cgroups *cgroups, const char *path, const char *file,
                      char *text, size_t size)
{
    char name[PATH_MAX];
    return file_read(cgroups->mount.fd, name_of(cgroups, path, file, name), text, size) >= 0;
}

static uint64_t number_after(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* Fails too if the file has no such numbers, as in a cgroup for which the controller is off. */
static bool read_totals(const struct cpu_cgroups *cgroups, const char *path,
                        struct throttling *totals)
{
    char text[STAT_SIZE];
    if (!read_file(cgroups, path, "cpu.stat", text, sizeof text) || !strstr(text, "nr_periods "))
        return false;
    *totals = (struct throttling){
        .periods = number_after(text, "nr_periods "),
        .throttled_periods = number_after(text, "\nnr_throttled "),
        .time = cgroups->mount.is_v1 ? number_after(text, "\nthrottled_time ")
                                     : number_after(text, "\nthrottled_usec ") * MICROSECOND,
    };
    return true;
}

/* Returns 0 for "max" and "-1", and for anything above the kernel's own bound. */
static int64_t parse_microseconds(const char *text)
{
    long long number = strtoll(text, NULL, 10);
    return number > 0 && number < INT64_C(1) << 44 ? number * MICROSECOND : 0;
}

/* A cgroup lacks the file if the controller is off for it, or the kernel has no bandwidth control.
 */
static bool read_limit(const struct cpu_cgroups *cgroups, struct cpu_cgroup *cgroup)
{
    bool v1 = cgroups->mount.is_v1;
    char text[64];
    if (!read_file(cgroups, cgroup->path, v1 ? "cpu.cfs_quota_us" : "cpu.max", text, sizeof text)) {
        if (errno != ENOENT || !has_file(cgroups, cgroup->path, "cgroup.procs"))
            return false;
        *text = '\0';
    }
    int64_t limit = parse_microseconds(text);
    if (limit > 0) {
        if (v1 && !read_file(cgroups, cgroup->path, "cpu.cfs_period_us", text, sizeof text))
            return false;
        int64_t period = parse_microseconds(v1 ? text : text + strcspn(text, " "));
        if (period == 0)
            return false;
        cgroup->limit = limit;
        cgroup->period = period;
    }
    cgroup->limited = limit > 0;
    cgroup->known = true;
    return true;
}

bool cpu_cgroups_read(struct cpu_cgroups *cgroups, struct cpu_cgroup *cgroup,
                      struct throttling *increase)
{
    *increase = (struct throttling){0};
    bool was_limited = cgroup->limited;
    if (!read_limit(cgroups, cgroup))
        return cgroup->known && !was_limited;
    if (!cgroup->limited && !was_limited)
        return true;
    struct throttling now;
    if (!read_totals(cgroups, cgroup->path, &now))
        return false;
    struct throttling then = cgroup->totals;
    /* The totals fall if a service was restarted, and has a new cgroup of the same name. */
    if (now.periods < then.periods || now.throttled_periods < then.throttled_periods ||
        now.time < then.time)
        then = (struct throttling){0};
    bool had_baseline = cgroup->has_baseline;
    cgroup->totals = now;
    cgroup->has_baseline = true;
    if (had_baseline)
        *increase = (struct throttling){now.periods - then.periods,
                                        now.throttled_periods - then.throttled_periods,
                                        now.time - then.time};
    return had_baseline;
}

/* Finds or adds the cgroup that has the first `length` bytes of the path. */
static struct cpu_cgroup *get_level(struct cpu_cgroups *cgroups, const char *path, size_t length,
                                    struct cpu_cgroup *parent)
{
    struct cpu_cgroup *added = xcalloc(1, sizeof *added + length + 1);
    memcpy(added->path, path, length);
    uint64_t key = text_hash(added->path);
    struct cpu_cgroup *known = map_get(&cgroups->by_path, key);
    if (known || cgroups->by_path.length == CPU_CGROUPS_MAX) {
        known = known && strcmp(known->path, added->path) == 0 ? known : NULL;
        free(added);
        return known;
    }
    added->parent = parent;
    added->has_baseline = cgroups->listed_all;
    map_put(&cgroups->by_path, key, added);
    return added;
}

struct cpu_cgroup *cpu_cgroups_get(struct cpu_cgroups *cgroups, const char *path)
{
    struct cpu_cgroup *cgroup = map_get(&cgroups->by_path, text_hash(path));
    if (cgroup && strcmp(cgroup->path, path) == 0)
        return cgroup;
    /* The kernel writes "/.." for the way out of a cgroup namespace. */
    size_t length = strlen(cgroups->mount.root);
    if (cgroups->mount.fd < 0 || !*path || !cgroup_paths_contain(cgroups->mount.root, path) ||
        cgroup_paths_contain("/..", path + length))
        return NULL;
    cgroup = get_level(cgroups, path, MAX(length, (size_t)1), NULL);
    for (unsigned depth = 1; cgroup && path[length] && path[length + 1]; depth++) {
        length += 1 + strcspn(path + length + 1, "/");
        cgroup = depth > CPU_CGROUP_DEPTH_MAX ? NULL : get_level(cgroups, path, length, cgroup);
    }
    return cgroup;
}

/* Appends the paths of a cgroup's children. Returns false if some were left out. */
static bool list_children(const struct cpu_cgroups *cgroups, const char *path, struct list *paths)
{
    char name[PATH_MAX];
    DIR *folder = file_open_folder(cgroups->mount.fd, name_of(cgroups, path, "", name));
    if (!folder)
        return errno == ENOENT;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && paths->length < CPU_CGROUPS_MAX / 2) {
        if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
            strcmp(entry->d_name, "..") == 0)
            continue;
        text_format(name, sizeof name, "%s/%s", path, entry->d_name);
        list_add(paths, xstrdup(name));
    }
    closedir(folder);
    return !entry;
}

/* Which cgroups will have rows is not known yet, and the first interval needs their baselines. */
static void take_baselines(struct cpu_cgroups *cgroups)
{
    struct list paths = {0};
    bool listed_all = true;
    cgroups->listed_all = false;
    list_add(&paths, xstrdup(cgroups->mount.root));
    for (size_t i = 0; i < paths.length; i++) {
        char *path = paths.items[i];
        struct throttling totals;
        bool has_controller = read_totals(cgroups, path, &totals);
        struct cpu_cgroup *cgroup =
            has_controller ? cpu_cgroups_get(cgroups, *path ? path : "/") : NULL;
        if (cgroup) {
            cgroup->totals = totals;
            cgroup->has_baseline = true;
        }
        if (cgroup || i == 0)
            listed_all &= list_children(cgroups, path, &paths);
        free(path);
    }
    cgroups->listed_all = listed_all;
    debug_log("quotas: %zu cgroups listed%s", paths.length, listed_all ? "" : ", but not all");
    list_free(&paths);
}

void cpu_cgroups_open(struct cpu_cgroups *cgroups, struct procfs *proc)
{
    *cgroups = (struct cpu_cgroups){.mount.fd = -1};
    char own[PATH_MAX];
    char path[PATH_MAX];
    procfs_read(proc, getpid(), 0, "cgroup", own, sizeof own);
    bool v1 = cgroup_paths_of_controller(own, "cpu", path, sizeof path);
    cgroups->absent = !v1 && !cgroup_paths_of_controller(own, "", path, sizeof path);
    if (cgroups->absent || !cgroup_paths_open_mount(proc, v1 ? "cpu" : "", &cgroups->mount))
        return;
    /* Only the root of version 1 has the first file, and only the root of version 2 lacks the
     * second. */
    const char *top = cgroups->mount.root;
    cgroups->hides_ancestors =
        v1 ? !has_file(cgroups, top, "release_agent") : has_file(cgroups, top, "cgroup.events");
    take_baselines(cgroups);
}

static void free_cgroup(void *cgroup)
{
    free(((struct cpu_cgroup *)cgroup)->user);
    free(cgroup);
}

void cpu_cgroups_make_room(struct cpu_cgroups *cgroups)
{
    if (cgroups->by_path.length < CPU_CGROUPS_MAX)
        return;
    map_free(&cgroups->by_path, free_cgroup);
    take_baselines(cgroups);
}

void cpu_cgroups_close(struct cpu_cgroups *cgroups)
{
    map_free(&cgroups->by_path, free_cgroup);
    file_close(&cgroups->mount.fd);
}
