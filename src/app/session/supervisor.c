#include "app/session/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "app/message.h"
#include "app/exit_status.h"
#include "util/capabilities.h"
#include "util/file.h"

/* The main thread is blocked if it uses no CPU time through this many checks. */
enum { CHECK_MS = 100, CHECKS_MAX = 20 };

struct watchdog {
    int64_t checked; /* on the monotonic clock */
    int64_t cpu_time;
    int idle_checks;
};

static void on_signal(struct supervisor *supervisor, struct caught caught)
{
    bool ends = signals_ends_run(caught.signal);
    if (ends)
        supervisor->signalled = true;
    if (caught.signal == SIGCHLD)
        command_reap_orphans(supervisor->command);
    else if (caught.signal && (supervisor->relays || !ends))
        command_relay(supervisor->command, caught);
}

/* Standard error may be on the disk that hangs, so an alarm ends pmctop if the message blocks. */
static _Noreturn void force_exit(const struct supervisor *supervisor)
{
    if (supervisor->final_status >= 0)
        _exit(supervisor->final_status);
    signals_die_after(1);
    if (supervisor->rescue)
        supervisor->rescue(supervisor->context);
    command_terminate(supervisor->command);
    message_if_writable("gave up waiting for a disk, a terminal or the kernel; "
                        "the end of the output may be missing");
    _exit(supervisor->command->words ? EXIT_PMCTOP_FAILED : EXIT_FAILURE);
}

/* It counts checks and not time, since all of pmctop may have been stopped in between. */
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
    struct pollfd waits[] = {{.fd = supervisor->signals, .events = POLLIN},
                             {.fd = supervisor->control, .events = POLLIN}};
    /* A command may change its user. */
    capabilities_keep(supervisor->command->pid ? CAPABILITY_BIT(CAP_KILL) : 0, &(struct error){0});
    for (;;) {
        bool stops = supervisor->signalled &&
                     !(supervisor->relays && command_is_running(supervisor->command));
        pthread_mutex_lock(&supervisor->lock);
        bool closing = supervisor->closing;
        bool watches = stops || supervisor->final_status >= 0;
        if (watches && is_blocked(&watchdog, supervisor->main_clock))
            force_exit(supervisor);
        pthread_mutex_unlock(&supervisor->lock);
        if (closing)
            return NULL;
        if (stops)
            eventfd_write(supervisor->stop, 1);
        poll(waits, COUNT_OF(waits), watches ? CHECK_MS : -1);
        if (waits[0].revents)
            on_signal(supervisor, signals_take(supervisor->signals));
        if (waits[1].revents)
            eventfd_read(supervisor->control, &(eventfd_t){0});
    }
}

bool supervisor_open(struct supervisor *supervisor, struct command *command, bool relays,
                     struct error *error)
{
    *supervisor = (struct supervisor){.stop = -1,
                                      .relays = relays,
                                      .command = command,
                                      .control = -1,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .final_status = -1};
    supervisor->signals =
        signals_open(SIGNALS_ENDING | (command->pid ? SIGNALS_OF_COMMAND : 0), error);
    if (supervisor->signals < 0)
        return false;
    if ((supervisor->stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (supervisor->control = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(error, "cannot create an eventfd");
    pthread_getcpuclockid(pthread_self(), &supervisor->main_clock);
    errno = pthread_create(&supervisor->thread, NULL, run_thread, supervisor);
    supervisor->started = errno == 0;
    return supervisor->started || error_system(error, "cannot start a thread");
}

void supervisor_set_rescue(struct supervisor *supervisor, void (*rescue)(void *context),
                           void *context)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->rescue = rescue;
    supervisor->context = context;
    pthread_mutex_unlock(&supervisor->lock);
}

void supervisor_rescue(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    if (supervisor->rescue)
        supervisor->rescue(supervisor->context);
    supervisor->rescue = NULL;
    pthread_mutex_unlock(&supervisor->lock);
}

static void tell(struct supervisor *supervisor, int final_status, bool closing)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->final_status = final_status;
    supervisor->closing = closing;
    pthread_mutex_unlock(&supervisor->lock);
    eventfd_write(supervisor->control, 1);
}

void supervisor_expect_exit(struct supervisor *supervisor, int status)
{
    if (supervisor->started)
        tell(supervisor, status, false);
}

void supervisor_close(struct supervisor *supervisor)
{
    if (!supervisor->command)
        return;
    if (supervisor->started) {
        tell(supervisor, -1, true);
        pthread_join(supervisor->thread, NULL);
    }
    file_close(&supervisor->signals);
    file_close(&supervisor->stop);
    file_close(&supervisor->control);
}
