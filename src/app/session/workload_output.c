#include "app/session/workload_output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "app/message.h"
#include "util/capabilities.h"
#include "util/file.h"

enum { KEPT_MIB = 4, KEPT_BYTES = KEPT_MIB << 20 };

/* The reading process has only these descriptors. */
enum { PIPE_FD = 0, CONTROL_FD = 1 };

struct tail {
    char *ring;
    uint64_t total; /* bytes that have been read */
};

/* Returns false once the last writer has closed the pipe. */
static bool read_more(struct tail *tail)
{
    size_t at = tail->total % KEPT_BYTES;
    ssize_t length = read(PIPE_FD, tail->ring + at, KEPT_BYTES - at);
    tail->total += (uint64_t)MAX(length, 0);
    return length != 0;
}

/* Sends the number of bytes that were dropped, and then the bytes that were kept. */
static void send_tail(struct tail *tail)
{
    int waiting = 0;
    ioctl(PIPE_FD, FIONREAD, &waiting);
    for (uint64_t end = tail->total + (uint64_t)waiting; tail->total < end && read_more(tail);)
        continue;
    uint64_t next = tail->total - MIN(tail->total, (uint64_t)KEPT_BYTES);
    ssize_t sent = send(CONTROL_FD, &next, sizeof next, MSG_NOSIGNAL);
    for (; sent > 0 && next < tail->total; next += (uint64_t)sent) {
        size_t at = next % KEPT_BYTES;
        sent = send(CONTROL_FD, tail->ring + at, MIN(KEPT_BYTES - at, tail->total - next),
                    MSG_NOSIGNAL);
    }
}

/* The reader keeps none of pmctop's resources, because a daemon may hold the pipe for long. */
static void detach(int pipe_fd, int control)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "pmctop: output", 0, 0, 0);
    dup2(pipe_fd, PIPE_FD);
    dup2(control, CONTROL_FD);
    close(STDERR_FILENO);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    if (chdir("/") == 0)
        capabilities_keep(0, &(struct error){0});
}

/* pmctop asks for the output by shutting its end of the socket. Its death has the same effect. */
static _Noreturn void run_reader(struct tail tail)
{
    struct pollfd waits[] = {{.fd = PIPE_FD, .events = POLLIN},
                             {.fd = CONTROL_FD, .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 || !waits[1].revents)
        if (waits[0].revents && !read_more(&tail))
            waits[0].fd = -1;
    send_tail(&tail);
    close(CONTROL_FD);
    while (read_more(&tail))
        tail.total = 0;
    _exit(0);
}

bool workload_output_open(struct workload_output *output, struct error *error)
{
    int ends[2] = {-1, -1};
    int sockets[2] = {-1, -1};
    char *ring = malloc(KEPT_BYTES);
    bool ready = ring && pipe2(ends, O_CLOEXEC) == 0 &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;
    pid_t pid = ready ? fork() : -1;
    if (pid == 0) {
        close(ends[1]);
        close(sockets[1]);
        detach(ends[0], sockets[0]);
        run_reader((struct tail){ring, 0});
    }
    if (pid < 0) {
        error_system(error, "cannot keep the command's output");
        file_close(&ends[1]);
        file_close(&sockets[1]);
    }
    free(ring);
    file_close(&ends[0]);
    file_close(&sockets[0]);
    *output = (struct workload_output){ends[1], sockets[1]};
    return pid > 0;
}

void workload_output_finish(struct workload_output *output, const char *workload_name)
{
    char block[8192];
    uint64_t dropped = 0;
    file_close(&output->input);
    if (output->control < 0)
        return;
    shutdown(output->control, SHUT_WR);
    ssize_t length = recv(output->control, &dropped, sizeof dropped, MSG_WAITALL);
    while (length > 0 && (length = recv(output->control, block, sizeof block, 0)) > 0 &&
           fwrite(block, 1, (size_t)length, stdout) == (size_t)length)
        continue;
    fflush(stdout);
    if (dropped > 0)
        message("that was the last %d MiB of the output of %s; the %" PRIu64
                " bytes before it were dropped",
                KEPT_MIB, workload_name, dropped);
    file_close(&output->control);
}
