/* Reads the unwinder's requests, writes its replies, and asks pmctop for files. */
#pragma once

#include <stdbool.h>

#include "symbol/protocol.h"

struct server_channels {
    int requests;
    int replies;
    int files;
    struct unwinder_status *status;
    void (*on_progress)(void); /* called whenever replies are due; may be NULL */
};

/* Returns true at the end of the requests, and false after a bad request or a failed write. */
bool server_run(const struct server_channels *channels);
