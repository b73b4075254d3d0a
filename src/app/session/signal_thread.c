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

static void on_signal(struct signal_thread *self, struct received_signal received)
{
    bool ends = signals_ends_run(received.signal);
    if (ends)
        self->signalled = true;
    if (received.signal == SIGCHLD)
        workload_reap_orphans(self->workload);
    else if (received.signal && (self->forwards_signals || !ends))
        workload_forward_signal(self->workload, received);
}

/* Standard error may be on the disk that hangs, so an alarm ends pmctop if the message blocks. */
static _Noreturn void force_exit(const struct signal_thread *self)
{
    if (self->final_status >= 0)
        _exit(self->final_status);
    signals_die_after(1);
    if (self->restore_terminal)
        self->restore_terminal(self->context);
    workload_terminate(self->workload);
    message_if_writable("gave up waiting for a disk, a terminal or the kernel; "
                        "the end of the output may be missing");
    _exit(self->workload->argv ? EXIT_PMCTOP_FAILED : EXIT_FAILURE);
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
    struct signal_thread *self = argument;
    struct watchdog watchdog = {0};
    struct pollfd waits[] = {{.fd = self->signal_fd, .events = POLLIN},
                             {.fd = self->wake_fd, .events = POLLIN}};
    /* Signalling a workload that has changed its user needs CAP_KILL. */
    capabilities_keep(self->workload->pid ? CAPABILITY_BIT(CAP_KILL) : 0, &(struct error){0});
    for (;;) {
        bool stops =
            self->signalled && !(self->forwards_signals && workload_is_running(self->workload));
        pthread_mutex_lock(&self->lock);
        bool closing = self->closing;
        bool watches = stops || self->final_status >= 0;
        if (watches && is_blocked(&watchdog, self->main_clock))
            force_exit(self);
        pthread_mutex_unlock(&self->lock);
        if (closing)
            return NULL;
        if (stops)
            eventfd_write(self->stop_fd, 1);
        poll(waits, COUNT_OF(waits), watches ? CHECK_MS : -1);
        if (waits[0].revents)
            on_signal(self, signals_take(self->signal_fd));
        if (waits[1].revents)
            eventfd_read(self->wake_fd, &(eventfd_t){0});
    }
}

bool signal_thread_open(struct signal_thread *self, struct workload *workload,
                        bool forwards_signals, struct error *error)
{
    *self = (struct signal_thread){.stop_fd = -1,
                                   .forwards_signals = forwards_signals,
                                   .workload = workload,
                                   .wake_fd = -1,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .final_status = -1};
    self->signal_fd =
        signals_open(SIGNALS_ENDING | (workload->pid ? SIGNALS_OF_WORKLOAD : 0), error);
    if (self->signal_fd < 0)
        return false;
    if ((self->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (self->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(error, "cannot create an eventfd");
    pthread_getcpuclockid(pthread_self(), &self->main_clock);
    errno = pthread_create(&self->thread, NULL, run_thread, self);
    self->started = errno == 0;
    return self->started || error_system(error, "cannot start a thread");
}

void signal_thread_set_terminal_hook(struct signal_thread *self,
                                     void (*restore_terminal)(void *context), void *context)
{
    pthread_mutex_lock(&self->lock);
    self->restore_terminal = restore_terminal;
    self->context = context;
    pthread_mutex_unlock(&self->lock);
}

void signal_thread_restore_terminal(struct signal_thread *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->restore_terminal)
        self->restore_terminal(self->context);
    self->restore_terminal = NULL;
    pthread_mutex_unlock(&self->lock);
}

static void notify_thread(struct signal_thread *self, int final_status, bool closing)
{
    pthread_mutex_lock(&self->lock);
    self->final_status = final_status;
    self->closing = closing;
    pthread_mutex_unlock(&self->lock);
    eventfd_write(self->wake_fd, 1);
}

void signal_thread_expect_exit(struct signal_thread *self, int status)
{
    if (self->started)
        notify_thread(self, status, false);
}

void signal_thread_close(struct signal_thread *self)
{
    if (!self->workload)
        return;
    if (self->started) {
        notify_thread(self, -1, true);
        pthread_join(self->thread, NULL);
    }
    file_close(&self->signal_fd);
    file_close(&self->stop_fd);
    file_close(&self->wake_fd);
}
