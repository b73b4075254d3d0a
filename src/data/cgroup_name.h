/* The short name under which a cgroup is shown. */
#pragma once

/*
 * Writes the short id of the container that `cgroup` belongs to, or else the name of its innermost
 * systemd unit, followed in both cases by the rest of the path. Any other cgroup keeps its whole
 * path. The name is never longer than the path.
 */
void cgroup_short_name(char *unit, const char *cgroup);
