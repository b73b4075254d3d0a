/* pmctop-unwinder, which pmctop starts to unwind stacks and to name their functions. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbol/sandbox.h"
#include "symbol/server.h"
#include "util/alloc.h"

static void serve(void *context)
{
    struct error *error = context;
    struct server_channels channels = {
        .requests = UNWINDER_STREAM_FD,
        .replies = UNWINDER_STREAM_FD,
        .files = UNWINDER_FILES_FD,
        .status = mmap(NULL, sizeof *channels.status, PROT_READ | PROT_WRITE, MAP_SHARED,
                       UNWINDER_STATUS_FD, 0),
        .on_progress = sandbox_note_progress,
    };
    close(UNWINDER_STATUS_FD);
    if (channels.status == MAP_FAILED)
        error_fail(error, "only pmctop can start this program");
    else if (!server_run(&channels))
        error_fail(error, "a request is malformed, or pmctop is gone");
}

int main(void)
{
    struct error error = {0};
    if (sandbox_enter(&error) && !catch_out_of_memory(serve, &error))
        error_fail(&error, "out of memory");
    if (error.kind != ERROR_NONE)
        fprintf(stderr, UNWINDER_PROGRAM ": %s\n", error.message);
    /* The sandbox forbids what a sanitizer does in exit. */
    _exit(error.kind == ERROR_NONE ? EXIT_SUCCESS : EXIT_FAILURE);
}
