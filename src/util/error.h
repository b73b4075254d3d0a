/* Carries the message for a failure from the function that failed up to `app`, which prints it. */
#pragma once

#include <stdbool.h>

#include "util/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_FAILED,     /* the request was valid, but could not be carried out */
    ERROR_USAGE,      /* the request itself is wrong */
    ERROR_GATE,       /* a measure rose above its limit of --fail-above */
    ERROR_OF_COMMAND, /* a command that pmctop ran has failed, or a signal has stopped both */
};

struct error {
    enum error_kind kind;
    char message[512];
    int status; /* the exit status for ERROR_OF_COMMAND */
};

/*
 * These macros set an error from a printf format. They evaluate to false, so that a function can
 * end with `return error_fail(...)`. They are macros so that static analysis sees that value.
 */
#define error_fail(error, ...) error_false(error_set(error, ERROR_FAILED, __VA_ARGS__))
#define error_usage(error, ...) error_false(error_set(error, ERROR_USAGE, __VA_ARGS__))

/* Like error_fail, but appends a colon and the text of errno. */
#define error_system(error, ...) error_false(error_set_system(error, __VA_ARGS__))

/* Puts "CONTEXT: " before the message. */
#define error_context(error, ...) error_false(error_add_context(error, __VA_ARGS__))

struct error *error_set(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
struct error *error_set_system(struct error *error, const char *format, ...) PRINTF_LIKE(2);
struct error *error_add_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns true if `kept` holds no error. Otherwise copies `kept` to `error`. */
bool error_pass(struct error *error, const struct error *kept);

/* Whether an errno means a lack of resources or an I/O error, rather than a bad request. */
bool error_is_shortage(int cause);

static inline bool error_false(const struct error *error)
{
    (void)error;
    return false;
}
