#include "data/cgroup_name.h"

#include <stdbool.h>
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

const char *cgroup_container_id(const char *cgroup)
{
    const char *id = NULL;
    for (const char *name = cgroup; !id && *(name += strspn(name, "/")); name += strcspn(name, "/"))
        id = container_id(name, strcspn(name, "/"));
    return id;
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
