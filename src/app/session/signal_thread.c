#include "app/session/signal_thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "app/message.h"
#include "util/capabilities.h"
#include "util/file.h"

/* The main thread is blocked if it uses no CPU time through this many checks. */
enum { CHECK_MS = 100, CHECKS_MAX = 20 };

struct watchdog {
    int64_t checked; /* on the monotonic clock */
    int64_t cpu_time;
    int idle_checks;
};

static void on_signal(struct supervisor *supervisor, struct received_signal received)
{
    bool ends = signals_ends_run(received.signal);
    if (ends)
        supervisor->signalled = true;
    if (received.signal == SIGCHLD)
        workload_reap_orphans(supervisor->workload);
    else if (received.signal && (supervisor->forwards_signals || !ends))
        workload_forward_signal(supervisor->workload, received);
}

/* Standard error may be on the disk that hangs, so an alarm ends pmctop if the message blocks. */
static _Noreturn void force_exit(const struct supervisor *supervisor)
{
    if (supervisor->final_status >= 0)
        _exit(supervisor->final_status);
    signals_die_after(1);
    if (supervisor->restore_terminal)
        supervisor->restore_terminal(supervisor->context);
    workload_terminate(supervisor->workload);
    message_if_writable("gave up waiting for a disk, a terminal or the kernel; "
                        "the end of the output may be missing");
    _exit(supervisor->workload->argv ? EXIT_PMCTOP_FAILED : EXIT_FAILURE);
}

/* The watchdog counts checks instead of time, because all of pmctop may have been suspended. */
static bool is_blocked(struct watchdog *watchdog, clockid_t main_clock)
{
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (now - watchdog->checked < CHECK_MS * MILLISECOND)
        return false;
    int64_t cpu_time = clock_read(main_clock);
    *watchdog = (struct watchdog){now, cpu_time,
                                  cpu_time == watchdog->cpu_time ? watchdog->idle_checks + 1 : 0};
    return watchdog->idle_checks >= CHECKS_MAX;
}

static void *run_thread(void *argument)
{
    struct supervisor *supervisor = argument;
    struct watchdog watchdog = {0};
    struct pollfd waits[] = {{.fd = supervisor->signal_fd, .events = POLLIN},
                             {.fd = supervisor->wake_fd, .events = POLLIN}};
    /* Signalling a workload that has changed its user needs CAP_KILL. */
    capabilities_keep(supervisor->workload->pid ? CAPABILITY_BIT(CAP_KILL) : 0, &(struct error){0});
    for (;;) {
        bool stops = supervisor->signalled &&
                     !(supervisor->forwards_signals && workload_is_running(supervisor->workload));
        pthread_mutex_lock(&supervisor->lock);
        bool closing = supervisor->closing;
        bool watches = stops || supervisor->final_status >= 0;
        if (watches && is_blocked(&watchdog, supervisor->main_clock))
            force_exit(supervisor);
        pthread_mutex_unlock(&supervisor->lock);
        if (closing)
            return NULL;
        if (stops)
            eventfd_write(supervisor->stop_fd, 1);
        poll(waits, COUNT_OF(waits), watches ? CHECK_MS : -1);
        if (waits[0].revents)
            on_signal(supervisor, signals_take(supervisor->signal_fd));
        if (waits[1].revents)
            eventfd_read(supervisor->wake_fd, &(eventfd_t){0});
    }
}

bool supervisor_open(struct supervisor *supervisor, struct workload *workload,
                     bool forwards_signals, struct error *error)
{
    *supervisor = (struct supervisor){.stop_fd = -1,
                                      .forwards_signals = forwards_signals,
                                      .workload = workload,
                                      .wake_fd = -1,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .final_status = -1};
    supervisor->signal_fd =
        signals_open(SIGNALS_ENDING | (workload->pid ? SIGNALS_OF_WORKLOAD : 0), error);
    if (supervisor->signal_fd < 0)
        return false;
    if ((supervisor->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (supervisor->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(error, "cannot create an eventfd");
    pthread_getcpuclockid(pthread_self(), &supervisor->main_clock);
    errno = pthread_create(&supervisor->thread, NULL, run_thread, supervisor);
    supervisor->started = errno == 0;
    return supervisor->started || error_system(error, "cannot start a thread");
}

void supervisor_set_terminal_hook(struct supervisor *supervisor,
                                  void (*restore_terminal)(void *context), void *context)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->restore_terminal = restore_terminal;
    supervisor->context = context;
    pthread_mutex_unlock(&supervisor->lock);
}

void supervisor_restore_terminal(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    if (supervisor->restore_terminal)
        supervisor->restore_terminal(supervisor->context);
    supervisor->restore_terminal = NULL;
    pthread_mutex_unlock(&supervisor->lock);
}

static void notify_thread(struct supervisor *supervisor, int final_status, bool closing)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->final_status = final_status;
    supervisor->closing = closing;
    pthread_mutex_unlock(&supervisor->lock);
    eventfd_write(supervisor->wake_fd, 1);
}

void supervisor_expect_exit(struct supervisor *supervisor, int status)
{
    if (supervisor->started)
        notify_thread(supervisor, status, false);
}

void supervisor_close(struct supervisor *supervisor)
{
    if (!supervisor->workload)
        return;
    if (supervisor->started) {
        notify_thread(supervisor, -1, true);
        pthread_join(supervisor->thread, NULL);
    }
    file_close(&supervisor->signal_fd);
    file_close(&supervisor->stop_fd);
    file_close(&supervisor->wake_fd);
}
