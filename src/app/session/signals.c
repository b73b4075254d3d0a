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
    } members[] = {
        {SIGINT, SIGNALS_ENDING},       {SIGTERM, SIGNALS_ENDING},
        {SIGQUIT, SIGNALS_ENDING},      {SIGHUP, SIGNALS_ENDING},
        {SIGCHLD, SIGNALS_OF_COMMAND},  {SIGUSR1, SIGNALS_OF_COMMAND},
        {SIGUSR2, SIGNALS_OF_COMMAND},  {SIGALRM, SIGNALS_OF_COMMAND},
        {SIGPWR, SIGNALS_OF_COMMAND},   {SIGTSTP, SIGNALS_OF_TERMINAL},
        {SIGCONT, SIGNALS_OF_TERMINAL}, {SIGWINCH, SIGNALS_OF_TERMINAL},
    };
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (sets & members[i].set)
            sigaddset(&set, members[i].signal);
    for (int number = SIGRTMIN; sets & SIGNALS_OF_COMMAND && number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    /* Under nohup it is ignored, and blocking it would make it arrive after all. */
    if (signals_is_ignored(SIGHUP))
        sigdelset(&set, SIGHUP);
    /* A closed pipe or a file at its limit is then an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        error_system(error, "cannot create a signalfd");
    return fd;
}

struct caught signals_take(int fd)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return (struct caught){0};
    return (struct caught){(int)info.ssi_signo, info.ssi_code == SI_KERNEL, (pid_t)info.ssi_pid};
}

static void restore_default(int signal, sigset_t *set)
{
    sigemptyset(set);
    sigaddset(set, signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void signals_suspend(void)
{
    /* Not SIGSTOP: the kernel rightly ignores SIGTSTP where no shell could continue us. */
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
