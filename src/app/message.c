#include "app/message.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/text.h"
#include "util/unicode.h"

void message(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* A byte becomes three at most, so it never has to grow: a message needs no memory. */
    char room[3 * sizeof text + 1] = "";
    struct buffer safe = {.data = room, .capacity = sizeof room};
    unicode_fit(&safe, text, INT_MAX / 2, !unicode_locale());
    fprintf(stderr, "pmctop: %s\n", room);
}

void message_damage(const char *name, struct damage damage, const struct sample *next)
{
    char time[CLOCK_TEXT_SIZE] = "";
    char missing[64] = "no interval of this run is missing there";
    if (!damage.bytes && !damage.samples)
        return;
    if (!next) {
        message("%s is cut short or damaged at its end: %llu bytes cannot be read", name,
                (unsigned long long)damage.bytes);
        return;
    }
    clock_format_date(time, next->time);
    if (damage.samples)
        text_format(missing, sizeof missing, "%llu interval%s missing",
                    (unsigned long long)damage.samples, damage.samples == 1 ? " is" : "s are");
    message("%s has a gap before %s: %llu bytes are damaged, and %s", name, time,
            (unsigned long long)damage.bytes, missing);
}
