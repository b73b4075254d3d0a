/*
 * Writes to the terminal without ever blocking. Curses would wait for a slow terminal, so curses
 * writes to a file in memory, and this module forwards the bytes as fast as the terminal accepts
 * them. Curses cannot set the terminal's modes through that file, so this module sets them too.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

struct tty {
    FILE *output; /* for curses */
    off_t sent;
    bool blocked;   /* some of the output waits for the terminal */
    bool modes_set; /* the terminal has the dashboard's modes */
    struct termios saved;
};

/* Sets errno on failure. */
bool tty_open(struct tty *tty);
void tty_close(struct tty *tty);

/* False while the shell has given the terminal to another job. */
bool tty_is_foreground(void);

/* These set the dashboard's terminal modes, and restore the earlier modes. */
void tty_set_modes(struct tty *tty);
void tty_restore_modes(struct tty *tty);

/* Sends what the terminal accepts without waiting. Returns whether all output has been sent. */
bool tty_flush(struct tty *tty);

/* Waits until all output is sent. If the terminal stalls for a moment, discards the rest. */
void tty_drain(struct tty *tty);
