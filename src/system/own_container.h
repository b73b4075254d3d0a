/* Detects whether pmctop itself runs in a container, where missing privileges have other fixes. */
#pragma once

#include "system/procfs.h"

enum container { CONTAINER_NONE, CONTAINER_DOCKER, CONTAINER_PODMAN, CONTAINER_KUBERNETES };

enum container own_container_find(struct procfs *proc);
