#include "app/message.h"

#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/debug_log.h"
#include "util/unicode.h"

__attribute__((format(printf, 2, 0))) static void print(bool may_wait, const char *format,
                                                        va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    debug_log("message: %s", text);
    if (!may_wait && poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) <= 0)
        return;

    /* A byte becomes three at most, so the buffer never grows, and a message needs no memory. */
    char escaped[3 * sizeof text + 1] = "";
    struct buffer buffer = {.data = escaped, .capacity = sizeof escaped};
    unicode_fit(&buffer, text, INT_MAX / 2, !unicode_locale());
    fprintf(stderr, "pmctop: %s\n", escaped);
}

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(true, format, arguments);
    va_end(arguments);
}

void message_if_writable(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(false, format, arguments);
    va_end(arguments);
}
