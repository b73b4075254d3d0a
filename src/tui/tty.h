/*
 * The terminal's device. Curses would wait for a terminal that does not take its output, so it
 * writes to a file in memory, and this sends that on as fast as the terminal takes it. Curses then
 * cannot set the terminal's modes, so this does that too.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

struct tty {
    FILE *output; /* for curses */
    off_t sent;
    bool blocked; /* some of the output waits for the terminal */
    bool taken;   /* the terminal has the dashboard's modes */
    struct termios saved;
};

/* Sets errno on failure. */
bool tty_open(struct tty *tty);
void tty_close(struct tty *tty);

/* False while the shell has given the terminal to another job. */
bool tty_is_foreground(void);

/* Sets the dashboard's modes, and restores those from before. */
void tty_take(struct tty *tty);
void tty_give_back(struct tty *tty);

/* Sends what the terminal takes without waiting. Returns whether that was all. */
bool tty_flush(struct tty *tty);

/* Sends all; but if the terminal takes nothing for a moment, drops all that it has not shown. */
void tty_drain(struct tty *tty);
