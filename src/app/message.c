#include "app/message.h"

#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/text.h"
#include "util/unicode.h"

__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);

    /* A byte becomes three at most, so it never has to grow: a message needs no memory. */
    char room[3 * sizeof text + 1] = "";
    struct buffer safe = {.data = room, .capacity = sizeof room};
    unicode_fit(&safe, text, INT_MAX / 2, !unicode_locale());
    fprintf(stderr, "pmctop: %s\n", room);
}

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void message_if_writable(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
        print(format, arguments);
    va_end(arguments);
}

void message_damage(const char *name, struct damage damage, const struct snapshot *next)
{
    char time[CLOCK_TEXT_SIZE] = "";
    char missing[64] = "no interval of this run is missing there";
    if (!damage.bytes && !damage.snapshots)
        return;
    if (!next) {
        message("%s is cut short or damaged at its end: %llu bytes cannot be read", name,
                (unsigned long long)damage.bytes);
        return;
    }
    clock_format_date(time, next->time);
    if (damage.snapshots)
        text_format(missing, sizeof missing, "%llu interval%s missing",
                    (unsigned long long)damage.snapshots, damage.snapshots == 1 ? " is" : "s are");
    message("%s has a gap before %s: %llu bytes are damaged, and %s", name, time,
            (unsigned long long)damage.bytes, missing);
}
