/* Takes from the unwinder everything that a crafted file could misuse. */
#pragma once

#include "util/error.h"

enum {
    SANDBOX_USER = 65534, /* and group, for a process that starts as root */
    SANDBOX_MEMORY_BYTES = 512 << 20,
    SANDBOX_HANG_SECONDS = 60,
};

/*
 * Afterwards the process has no privilege, and cannot be traced by its user. It can only compute,
 * read the descriptors that it has or is sent, and write to the sockets of symbol/protocol.h.
 */
bool sandbox_enter(struct error *error);

/*
 * The process dies if it uses SANDBOX_HANG_SECONDS of CPU time without a further call of this. So
 * a hang ends even if pmctop is gone, or may not signal the process.
 */
void sandbox_note_progress(void);
