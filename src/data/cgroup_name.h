/* The short name under which a cgroup is shown. */
#pragma once

#include <sys/types.h>

enum { CONTAINER_ID_LENGTH = 64, SHORT_ID_LENGTH = 12 };

/* Points to the id of the outermost container within the path `cgroup`, or is NULL. */
const char *cgroup_container_id(const char *cgroup);

/* The user to whom systemd has handed this cgroup, or 0 if it is the system's. */
uid_t cgroup_owner(const char *cgroup);

/*
 * Writes the short id of the container that `cgroup` belongs to, or else the name of its innermost
 * systemd unit, followed in both cases by the rest of the path. Any other cgroup keeps its whole
 * path. The name is never longer than the path.
 */
void cgroup_short_name(char *unit, const char *cgroup);
