#include "app/doctor/load_counter.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/papi_presets.h"
#include "sampler/sampler.h"

#define REASON_OUT_OF_TIME "the time for the loads ran out"

/* Each message is an errno, or 0 for "go on". */
static bool tell(int socket, int cause)
{
    return send(socket, &cause, sizeof cause, MSG_NOSIGNAL) == sizeof cause;
}

static bool hear(int socket, int *cause)
{
    return read(socket, cause, sizeof *cause) == sizeof *cause;
}

/* The child stays after its work, so that its exit is not counted. */
static void run_child(const struct load_request *request, int socket)
{
    int cause = request->prepare(request->context) ? 0 : errno;
    if (tell(socket, cause) && hear(socket, &cause)) {
        request->work(request->context);
        if (tell(socket, 0))
            hear(socket, &cause);
    }
    _exit(0);
}

static bool await_child(int socket, int64_t deadline, struct error *error)
{
    int ready;
    do {
        int64_t left = MAX(deadline - clock_read(CLOCK_MONOTONIC), 0);
        ready =
            poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)(left / MILLISECOND));
    } while (ready < 0 && errno == EINTR);
    int cause;
    if (ready == 0)
        return error_fail(error, REASON_OUT_OF_TIME);
    if (!hear(socket, &cause))
        return error_fail(error, "the load ended early");
    return cause == 0 || error_fail(error, "the load cannot run here: %s", strerror(cause));
}

static bool read_counts(struct sampler *sampler, struct load_counts *result, struct error *error)
{
    sampler_finish(sampler);
    while (!sampler_is_done(sampler, error)) {
        poll(&(struct pollfd){.fd = sampler_fd(sampler), .events = POLLIN}, 1, -1);
        struct snapshot *snapshot = sampler_take(sampler);
        if (!snapshot)
            continue;
        counts_add(result->counts, snapshot->total, snapshot->events);
        snapshot_release(snapshot);
    }
    result->run = *sampler_run(sampler);
    return error->kind == ERROR_NONE;
}

static bool count_child(const struct load_request *request, const struct pmu_support *machine,
                        pid_t pid, int socket, struct load_counts *result, struct error *error)
{
    struct scope scope = {.pids = &pid, .pid_count = 1};
    struct sampler_options options = {
        .builder = {"/proc", request->engine, "pmctop", machine, request->events, &scope,
                    .strict = false},
        .config = {HOUR, {.events = request->wanted}},
    };
    if (!await_child(socket, request->deadline, error))
        return false;
    papi_library_stop();
    struct sampler *sampler = sampler_start(&options, error);
    result->engine_refused = !sampler;
    bool counted = sampler && (tell(socket, 0) || error_fail(error, "the load ended early")) &&
                   await_child(socket, request->deadline, error) &&
                   read_counts(sampler, result, error);
    sampler_free(sampler);
    return counted;
}

bool load_counter_run(const struct load_request *request, const struct pmu_support *machine,
                      struct load_counts *result, struct error *error)
{
    int sockets[2];
    memset(result, 0, sizeof *result);
    if (clock_read(CLOCK_MONOTONIC) >= request->deadline)
        return error_fail(error, REASON_OUT_OF_TIME);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_system(error, "cannot start a load");
    pid_t pid = fork();
    if (pid < 0)
        error_system(error, "cannot start a load");
    close(sockets[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_child(request, sockets[1]);
    bool counted = pid > 0 && count_child(request, machine, pid, sockets[0], result, error);
    close(sockets[0]);
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    return counted;
}
