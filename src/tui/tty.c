#include "tui/tty.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/file.h"
#include "util/macros.h"

enum { DRAIN_TIMEOUT_MS = 500 };

bool tty_open(struct tty *tty)
{
    int fd = memfd_create("screen", MFD_CLOEXEC);
    *tty = (struct tty){.output = fd < 0 ? NULL : fdopen(fd, "w")};
    if (!tty->output)
        file_close(&fd);
    return tty->output != NULL;
}

void tty_close(struct tty *tty)
{
    fclose(tty->output);
}

bool tty_is_foreground(void)
{
    pid_t group = tcgetpgrp(STDOUT_FILENO);
    return group <= 0 || group == getpgrp();
}

/* Sets the modes of curses' cbreak, noecho and nonl, and keeps Ctrl-S from stopping output. */
void tty_set_modes(struct tty *tty)
{
    tcgetattr(STDOUT_FILENO, &tty->saved);
    struct termios modes = tty->saved;
    modes.c_lflag = (modes.c_lflag | ISIG) & ~(tcflag_t)(ICANON | ECHO | ECHONL);
    modes.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR | IXON);
    modes.c_oflag &= ~(tcflag_t)ONLCR;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
    tty->modes_set = true;
}

void tty_restore_modes(struct tty *tty)
{
    tcsetattr(STDOUT_FILENO, TCSANOW, &tty->saved);
    tty->modes_set = false;
}

/* The shell shares the descriptor's flags, so they are changed only for the one call. */
static ssize_t write_without_waiting(const char *bytes, size_t length)
{
    int flags = fcntl(STDOUT_FILENO, F_GETFL);
    fcntl(STDOUT_FILENO, F_SETFL, flags | O_NONBLOCK);
    ssize_t written = write(STDOUT_FILENO, bytes, length);
    fcntl(STDOUT_FILENO, F_SETFL, flags);
    return written;
}

/*
 * A read or a write that fails is tried again later. The main loop sees a hang-up by itself. The
 * file's position is the end of the output, so the next frame can reuse its memory.
 */
bool tty_flush(struct tty *tty)
{
    char block[16384];
    int fd = fileno(tty->output);
    ssize_t length = 0;
    fflush(tty->output);
    off_t end = lseek(fd, 0, SEEK_CUR);
    while (tty->sent < end &&
           (length = pread(fd, block, MIN(sizeof block, (size_t)(end - tty->sent)), tty->sent)) >
               0 &&
           (length = write_without_waiting(block, (size_t)length)) > 0)
        tty->sent += length;
    tty->blocked = length < 0;
    if (!tty->blocked)
        tty->sent = lseek(fd, 0, SEEK_SET);
    return !tty->blocked;
}

void tty_drain(struct tty *tty)
{
    struct pollfd terminal = {.fd = STDOUT_FILENO, .events = POLLOUT};
    while (!tty_flush(tty)) {
        if (poll(&terminal, 1, DRAIN_TIMEOUT_MS) != 0 && !(terminal.revents & ~POLLOUT))
            continue;
        tcflush(STDOUT_FILENO, TCOFLUSH);
        tty->sent = lseek(fileno(tty->output), 0, SEEK_CUR);
    }
}
