#include "app/compare/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "app/message.h"
#include "util/file.h"

enum { TAIL_LINES = 10 };

bool launcher_open(struct launcher *launcher, struct error *error)
{
    *launcher = (struct launcher){.inherited = signals_save(), .output = -1};
    launcher->signals = signals_open(SIGNALS_ENDING | SIGNALS_OF_WORKLOAD, error);
    return launcher->signals >= 0;
}

void launcher_close(struct launcher *launcher)
{
    file_close(&launcher->signals);
    signals_restore(&launcher->inherited);
}

bool launcher_fork(struct launcher *launcher, char **argv, struct error *error)
{
    int ends[2];
    launcher->workload = (struct workload){0};
    launcher->tail_length = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot launch %s", argv[0]);
    launcher->output = ends[0];
    fcntl(launcher->output, F_SETFL, O_NONBLOCK);
    return workload_fork_piped(&launcher->workload, argv, ends[1], &launcher->inherited, error);
}

/* Returns false if there was nothing to read. */
static bool read_output(struct launcher *launcher)
{
    char block[1 << 16];
    ssize_t length = launcher->output < 0 ? -1 : read(launcher->output, block, sizeof block);
    if (length == 0)
        file_close(&launcher->output);
    if (length <= 0)
        return false;
    size_t added = MIN((size_t)length, (size_t)LAUNCHER_TAIL_SIZE);
    size_t kept = MIN(launcher->tail_length, LAUNCHER_TAIL_SIZE - added);
    memmove(launcher->tail, launcher->tail + launcher->tail_length - kept, kept);
    memcpy(launcher->tail + kept, block + (size_t)length - added, added);
    launcher->tail_length = kept + added;
    return true;
}

static void take_signals(struct launcher *launcher)
{
    for (struct received_signal received; (received = signals_take(launcher->signals)).signal;) {
        if (signals_ends_run(received.signal))
            launcher->stop_signal = received.signal;
        if (received.signal != SIGCHLD)
            workload_forward_signal(&launcher->workload, received);
    }
}

void launcher_wait(struct launcher *launcher, int fd)
{
    struct pollfd waits[] = {
        {launcher->signals, POLLIN, 0}, {launcher->output, POLLIN, 0}, {fd, POLLIN, 0}};
    poll(waits, COUNT_OF(waits), -1);
    if (waits[0].revents)
        take_signals(launcher);
    if (waits[1].revents)
        read_output(launcher);
}

static void print_tail(struct launcher *launcher)
{
    enum { READS_MAX = 32 }; /* a process that outlives the command may write without end */
    for (int i = 0; i < READS_MAX && read_output(launcher); i++)
        continue;
    char *end = launcher->tail + launcher->tail_length;
    end -= end > launcher->tail && end[-1] == '\n';
    char *line = end;
    for (int lines = 0; line > launcher->tail && (line[-1] != '\n' || ++lines < TAIL_LINES);)
        line--;
    while (line < end) {
        char *next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next : end;
        message("| %.*s", (int)(next - line), line);
        line = next + 1;
    }
}

bool launcher_finish(struct launcher *launcher, bool ok, const char *what, struct error *error)
{
    struct workload *workload = &launcher->workload;
    workload_finish(workload, !ok);
    take_signals(launcher);
    if (launcher->stop_signal) {
        *error = (struct error){0};
    } else if (ok ? workload->status != 0
                  : workload->exec_failed && workload->status != EXIT_PMCTOP_FAILED) {
        print_tail(launcher);
        if (ok)
            error_fail(error, "%s ended with status %d", what, workload->status);
        error->kind = ERROR_OF_COMMAND;
        error->status = workload->status;
    }
    file_close(&launcher->output);
    workload_free(workload);
    return ok && !launcher->stop_signal && workload->status == 0;
}
