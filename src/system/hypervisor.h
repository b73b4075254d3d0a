/* Tells a virtual machine from bare metal. */
#pragma once

#include "system/procfs.h"

bool hypervisor_is_present(struct procfs *proc);
