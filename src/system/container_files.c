#include "system/container_files.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

struct search {
    uid_t owner;
    struct container_query *queries;
    size_t length;
    size_t unnamed;
};

/* Docker and Podman allow these characters, and Kubernetes fewer. */
static bool is_valid_name(const char *name)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
    return *name && !name[strspn(name, allowed)] && strlen(name) < CONTAINER_NAME_SIZE;
}

/* The container without a name whose id starts with `prefix`, or NULL. */
static struct container_query *find_unnamed(const struct search *search, const char *prefix)
{
    for (struct container_query *query = search->queries; query < search->queries + search->length;
         query++)
        if (!*query->name && strncmp(query->id, prefix, strlen(prefix)) == 0)
            return query;
    return NULL;
}

/* Splits `text` at its underscores. Returns false unless it has just `count` parts. */
static bool split(char *text, const char **parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(parts[i] = strsep(&text, "_")) || !*parts[i])
            return false;
    return !text;
}

/*
 * The kubelet has a link named POD_NAMESPACE_CONTAINER-ID.log for each container but a pod's
 * sandbox. Where that would be longer than NAME_MAX, it cuts the end off the id.
 */
static void read_log_link(struct search *search, const char *link)
{
    char text[NAME_MAX + 1];
    text_copy(text, sizeof text, link);
    char *dash = strrchr(text, '-');
    char *suffix = dash ? strchr(dash, '.') : NULL;
    if (!suffix || strcmp(suffix, ".log") != 0)
        return;
    *dash = *suffix = '\0';
    const char *id = dash + 1;
    if (strlen(id) < (strlen(link) == NAME_MAX ? SHORT_ID_LENGTH : CONTAINER_ID_LENGTH))
        return;
    struct container_query *query = find_unnamed(search, id);
    const char *parts[3];
    if (!query || !is_valid_name(text) || !split(text, parts, COUNT_OF(parts)))
        return;
    text_format(query->name, sizeof query->name, "%s/%s/%s", parts[1], parts[0], parts[2]);
    search->unnamed--;
}

static void read_kubernetes(struct search *search)
{
    DIR *folder = file_open_folder(AT_FDCWD, "/var/log/containers");
    if (!folder)
        return;
    for (const char *link; search->unnamed > 0 && (link = file_next_name(folder));)
        read_log_link(search, link);
    closedir(folder);
}

/*
 * Under Kubernetes, Docker and CRI-O call a container k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT. It
 * gets the name that its link will have, so that the name does not depend on which came first.
 */
static void set_name(struct search *search, struct container_query *query, const char *name)
{
    char text[CONTAINER_NAME_SIZE];
    const char *parts[6];
    if (!is_valid_name(name))
        return;
    text_copy(text, sizeof text, name);
    if (search->owner == 0 && split(text, parts, COUNT_OF(parts)) && strcmp(parts[0], "k8s") == 0)
        text_format(query->name, sizeof query->name, "%s/%s/%s", parts[3], parts[2], parts[1]);
    else
        text_copy(query->name, sizeof query->name, name);
    search->unnamed--;
}

/* The empty text stands for a value that is no string, or has a zero byte. */
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : "";
}

/*
 * Returns NULL unless this is a plain file of JSON. Jansson limits its depth. A folder on the way
 * may be a link, as storage is often moved, so a user's file must also belong to that user.
 */
static json_t *load(const struct search *search, int folder, const char *path)
{
    int fd = openat(folder, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    json_t *root = NULL;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= CONTAINER_FILE_MAX &&
        (search->owner == 0 || status.st_uid == search->owner)) {
        char *text = xmalloc((size_t)status.st_size);
        ssize_t length = read(fd, text, (size_t)status.st_size);
        if (length > 0)
            root = json_loadb(text, (size_t)length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        free(text);
    }
    file_close(&fd);
    return root;
}

static void read_docker(struct search *search, int folder)
{
    for (struct container_query *query = search->queries; query < search->queries + search->length;
         query++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "containers/%s/config.v2.json", query->id);
        json_t *config = *query->name ? NULL : load(search, folder, path);
        const char *name = text_of(json_object_get(config, "Name"));
        set_name(search, query, name + (*name == '/'));
        json_decref(config);
    }
}

static void read_podman_list(struct search *search, const json_t *list)
{
    for (size_t i = 0; search->unnamed > 0 && i < json_array_size(list); i++) {
        const json_t *container = json_array_get(list, i);
        const char *id = text_of(json_object_get(container, "id"));
        struct container_query *query =
            strlen(id) == CONTAINER_ID_LENGTH ? find_unnamed(search, id) : NULL;
        if (query)
            set_name(search, query,
                     text_of(json_array_get(json_object_get(container, "names"), 0)));
    }
}

/* The second list has the containers of `podman run --rm`, and all those of a transient store. */
static void read_podman(struct search *search, int folder)
{
    static const char *const drivers[] = {"overlay", "btrfs", "zfs", "vfs"};
    static const char *const lists[] = {"containers.json", "volatile-containers.json"};
    for (size_t i = 0; search->unnamed > 0 && i < COUNT_OF(drivers) * COUNT_OF(lists); i++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s-containers/%s", drivers[i / COUNT_OF(lists)],
                    lists[i % COUNT_OF(lists)]);
        json_t *list = load(search, folder, path);
        read_podman_list(search, list);
        json_decref(list);
    }
}

static void read_folder(struct search *search, void (*reader)(struct search *, int),
                        const char *base, const char *below)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", base, below);
    int folder = search->unnamed > 0 ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0)
        reader(search, folder);
    file_close(&folder);
}

static void read_system(struct search *search)
{
    read_kubernetes(search);
    read_folder(search, read_docker, "/var/lib", "docker");
    read_folder(search, read_docker, "/var/snap", "docker/common/var-lib-docker");
    read_folder(search, read_podman, "/var/lib", "containers/storage");
    read_folder(search, read_podman, "/run", "containers/storage");
}

static void read_rootless(struct search *search)
{
    char text[4096];
    struct passwd entry;
    struct passwd *user = NULL;
    getpwuid_r(search->owner, &entry, text, sizeof text, &user);
    if (user) {
        read_folder(search, read_docker, user->pw_dir, ".local/share/docker");
        read_folder(search, read_podman, user->pw_dir, ".local/share/containers/storage");
    }
    text_format(text, sizeof text, "/run/user/%u", search->owner);
    read_folder(search, read_podman, text, "containers");
}

void container_files_read(uid_t owner, struct container_query *queries, size_t length)
{
    struct search search = {owner, queries, length, length};
    (owner == 0 ? read_system : read_rootless)(&search);
}
