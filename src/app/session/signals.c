#include "app/session/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

bool signals_is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_open(unsigned sets, struct error *error)
{
    static const struct {
        int signal;
        enum signal_set set;
    } signals[] = {
        {SIGINT, SIGNALS_ENDING},       {SIGTERM, SIGNALS_ENDING},
        {SIGQUIT, SIGNALS_ENDING},      {SIGHUP, SIGNALS_ENDING},
        {SIGCHLD, SIGNALS_OF_WORKLOAD}, {SIGUSR1, SIGNALS_OF_WORKLOAD},
        {SIGUSR2, SIGNALS_OF_WORKLOAD}, {SIGALRM, SIGNALS_OF_WORKLOAD},
        {SIGPWR, SIGNALS_OF_WORKLOAD},  {SIGTSTP, SIGNALS_OF_TERMINAL},
        {SIGCONT, SIGNALS_OF_TERMINAL}, {SIGWINCH, SIGNALS_OF_TERMINAL},
    };
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sets & signals[i].set)
            sigaddset(&set, signals[i].signal);
    for (int number = SIGRTMIN; sets & SIGNALS_OF_WORKLOAD && number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    /* Under nohup SIGHUP is ignored, but a blocked signal would reach the signalfd anyway. */
    if (signals_is_ignored(SIGHUP))
        sigdelset(&set, SIGHUP);
    /* Without these signals, a closed pipe or a file at its size limit is an ordinary error. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        error_system(error, "cannot create a signalfd");
    return fd;
}

struct signal_state signals_save(void)
{
    struct signal_state state = {.ignores_pipe = signals_is_ignored(SIGPIPE),
                                 .ignores_file_size = signals_is_ignored(SIGXFSZ)};
    pthread_sigmask(SIG_SETMASK, NULL, &state.blocked);
    return state;
}

void signals_restore(const struct signal_state *state)
{
    signal(SIGPIPE, state->ignores_pipe ? SIG_IGN : SIG_DFL);
    signal(SIGXFSZ, state->ignores_file_size ? SIG_IGN : SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &state->blocked, NULL);
}

struct received_signal signals_take(int fd)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return (struct received_signal){0};
    return (struct received_signal){(int)info.ssi_signo, info.ssi_code == SI_KERNEL,
                                    (pid_t)info.ssi_pid};
}

static void restore_default(int signal, sigset_t *set)
{
    sigemptyset(set);
    sigaddset(set, signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void signals_suspend(void)
{
    /* Unlike SIGSTOP, SIGTSTP is ignored by the kernel if no shell could continue pmctop. */
    sigset_t set;
    restore_default(SIGTSTP, &set);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void signals_die_after(unsigned seconds)
{
    sigset_t set;
    restore_default(SIGALRM, &set);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    alarm(seconds);
}
