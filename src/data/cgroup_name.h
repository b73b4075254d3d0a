/* How a cgroup reads. */
#pragma once

/*
 * Writes the short id of the container that `cgroup` belongs to, or else its innermost systemd
 * service or scope, each with what lies below that; or else the path itself. It is never longer.
 */
void cgroup_short_name(char *unit, const char *cgroup);
