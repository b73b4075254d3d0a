/* Warnings and errors on standard error. Each message also goes to the debug log. */
#pragma once

#include "util/macros.h"

/* Prints "pmctop: MESSAGE". The message may quote untrusted text. */
void message(const char *format, ...) PRINTF_LIKE(1);

/* Like message, but drops the message rather than wait for a full terminal or pipe. */
void message_if_writable(const char *format, ...) PRINTF_LIKE(1);
