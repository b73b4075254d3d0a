#include "util/debug_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/unicode.h"

enum { LINE_SIZE = 2048 };

/* Any code may log, so this is a global. It changes only while there is one thread. */
static int log_fd = -1;

bool debug_log_open(const char *path, struct error *error)
{
    /* With O_NONBLOCK, a pipe that nobody reads loses lines and never blocks pmctop. */
    log_fd = open(
        path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    return log_fd >= 0 || error_system(error, "cannot open the debug log %s", path);
}

void debug_log_close(void)
{
    file_close(&log_fd);
}

static void replace_controls(char *text)
{
    for (const char *next = text; *next;) {
        const char *start = next;
        uint32_t character = unicode_next(&next);
        if (unicode_is_control(character) || character == UNICODE_REPLACEMENT)
            memset(text + (start - text), '?', (size_t)(next - start));
    }
}

void debug_log(const char *format, ...)
{
    if (log_fd < 0)
        return;
    int cause = errno;
    char time[CLOCK_TEXT_SIZE];
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    replace_controls(text);
    clock_format_utc(time, clock_read(CLOCK_REALTIME));
    dprintf(log_fd, "%s %s\n", time, text);
    errno = cause;
}
