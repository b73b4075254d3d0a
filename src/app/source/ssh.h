/* `pmctop record -` on another machine, through the user's own ssh. */
#pragma once

#include <sys/types.h>

#include "util/error.h"
#include "util/string_buffer.h"

/* All zeros is none. */
struct remote {
    const char *host;
    pid_t pid;
    int messages;    /* ssh's standard error */
    char said[1024]; /* the last that came on that */
    bool ended;
    int status;
};

/* Refuses a name that ssh, or a shell that ssh starts, could take for anything else. */
bool remote_check_host(const char *host, struct error *error);

/* Adds a blank and a word for a shell, in quotes if it needs them. */
void remote_add_word(struct buffer *command, const char *word);

/* Returns the descriptor on which the command's output comes, or -1. */
int remote_start(struct remote *remote, const char *host, const char *command, struct error *error);

/* Takes in what ssh has said, so that it never waits for that. */
void remote_listen(struct remote *remote);

/* After its output has ended: whether all went well. `connected` if a recording did come. */
bool remote_explain_end(struct remote *remote, bool connected, struct error *error);

void remote_stop(struct remote *remote);
