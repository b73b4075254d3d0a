#include "util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

__attribute__((format(printf, 3, 0))) static void set(struct error *error, enum error_kind kind,
                                                      const char *format, va_list arguments)
{
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

struct error *error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(error, kind, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_set_system(struct error *error, const char *format, ...)
{
    char storage[128];
    const char *fix = errno == EMFILE ? ". Fix: raise ulimit -n" : "";
    const char *cause = strerror_r(errno, storage, sizeof storage);
    va_list arguments;
    va_start(arguments, format);
    set(error, ERROR_FAILED, format, arguments);
    va_end(arguments);
    text_append(error->message, sizeof error->message, ": %s%s", cause, fix);
    return error;
}

struct error *error_add_context(struct error *error, const char *format, ...)
{
    struct error inner = *error;
    va_list arguments;
    va_start(arguments, format);
    set(error, inner.kind, format, arguments);
    va_end(arguments);
    text_append(error->message, sizeof error->message, ": %s", inner.message);
    return error;
}

bool error_pass(struct error *error, const struct error *kept)
{
    if (kept->kind != ERROR_NONE)
        *error = *kept;
    return kept->kind == ERROR_NONE;
}

bool error_is_shortage(int cause)
{
    return cause == ENOMEM || cause == EMFILE || cause == ENFILE || cause == EIO;
}
