#include "data/cgroup_name.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool ends_with(const char *name, size_t length, const char *ending)
{
    return length > strlen(ending) &&
           strncmp(name + length - strlen(ending), ending, strlen(ending)) == 0;
}

/* Docker, containerd, CRI-O and Podman all name a folder ID, or RUNTIME-ID.scope. */
static const char *container_id(const char *name, size_t length)
{
    if (ends_with(name, length, ".scope"))
        length -= strlen(".scope");
    if (length < CONTAINER_ID_LENGTH)
        return NULL;
    const char *id = name + length - CONTAINER_ID_LENGTH;
    return strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH ? id : NULL;
}

/* Podman and CRI-O put their monitor beside the container, in a scope that has the same id. */
static bool is_monitor(const char *cgroup, const char *id)
{
    return ends_with(cgroup, (size_t)(id - cgroup), "-conmon-");
}

const char *cgroup_container_id(const char *cgroup)
{
    const char *id = NULL;
    for (const char *name = cgroup; !id && *(name += strspn(name, "/")); name += strcspn(name, "/"))
        id = container_id(name, strcspn(name, "/"));
    return id && !is_monitor(cgroup, id) ? id : NULL;
}

/* A user can make any folders below their own, so only the first such folder counts. */
uid_t cgroup_owner(const char *cgroup)
{
    const char *folder = strstr(cgroup, "/user@");
    if (!folder)
        return 0;
    char *end;
    unsigned long uid = strtoul(folder + strlen("/user@"), &end, 10);
    const char *id = cgroup_container_id(cgroup);
    /* systemd in a container has users of its own. */
    return strncmp(end, ".service/", strlen(".service/")) == 0 && (!id || id > folder) ? (uid_t)uid
                                                                                       : 0;
}

/* systemd writes a dash within a part of a name as \x2d. */
static void copy_unescaped(char *to, const char *from)
{
    while (*from) {
        bool dash = strncmp(from, "\\x2d", strlen("\\x2d")) == 0;
        *to++ = *(dash ? "-" : from);
        from += dash ? strlen("\\x2d") : 1;
    }
    *to = '\0';
}

void cgroup_short_name(char *unit, const char *cgroup)
{
    const char *shown = cgroup;
    for (const char *name = cgroup; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        const char *id = container_id(name, length);
        if (id) {
            copy_unescaped(mempcpy(unit, id, SHORT_ID_LENGTH), name + length);
            return;
        }
        if (ends_with(name, length, ".service") || ends_with(name, length, ".scope") ||
            (ends_with(name, length, ".slice") && !name[length]))
            shown = name;
        name += length;
    }
    copy_unescaped(unit, shown);
}
