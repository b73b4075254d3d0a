/* A failure, in words for the user, on its way up to `app`. */
#pragma once

#include <stdbool.h>

#include "util/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_FAILED, /* the request was sound, but the job cannot be done */
    ERROR_USAGE,  /* the request itself is wrong */
};

struct error {
    enum error_kind kind;
    char message[512];
};

/*
 * Each of these takes an error and a format, and is false, so that a function can end with
 * `return error_fail(...)`. They are macros so that the compiler and the analyzer see that too.
 */
#define error_fail(error, ...) error_false(error_set(error, ERROR_FAILED, __VA_ARGS__))
#define error_usage(error, ...) error_false(error_set(error, ERROR_USAGE, __VA_ARGS__))
#define error_no_memory(error) error_fail(error, "out of memory")

/* As error_fail, followed by a colon and the text of errno. */
#define error_system(error, ...) error_false(error_set_system(error, __VA_ARGS__))

/* Puts "CONTEXT: " before the message. */
#define error_context(error, ...) error_false(error_add_context(error, __VA_ARGS__))

struct error *error_set(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
struct error *error_set_system(struct error *error, const char *format, ...) PRINTF_LIKE(2);
struct error *error_add_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Copies an error that was kept for later, if there was one. Returns true if there was none. */
bool error_pass(struct error *error, const struct error *kept);

/* Whether an errno tells of the machine's state, and so nothing of what was asked for. */
bool error_is_shortage(int cause);

static inline bool error_false(const struct error *error)
{
    (void)error;
    return false;
}
