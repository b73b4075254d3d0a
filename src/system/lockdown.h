/* Reads the level of the kernel's lockdown. */
#pragma once

#include "system/procfs.h"

/* Whether the level is "confidentiality", at which no BPF program may read the kernel's memory. */
bool lockdown_hides_kernel_memory(struct procfs *proc);
