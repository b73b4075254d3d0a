/* Messages on standard error. */
#pragma once

#include "store/reader.h"

/* Prints "pmctop: MESSAGE". The message may quote untrusted text. */
void message(const char *format, ...) PRINTF_LIKE(1);

/* The same, but it drops the message rather than wait for a terminal or a pipe that is full. */
void message_if_writable(const char *format, ...) PRINTF_LIKE(1);

/* Tells of damage in a recording, if there is any: before a snapshot, or with NULL at the end. */
void message_damage(const char *name, struct damage damage, const struct snapshot *next);
