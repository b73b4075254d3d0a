/* Whether pmctop itself runs in a container, on which the fix for a missing privilege depends. */
#pragma once

#include "system/procfs.h"

enum container { CONTAINER_NONE, CONTAINER_DOCKER, CONTAINER_PODMAN, CONTAINER_KUBERNETES };

enum container container_find(struct procfs *proc);
