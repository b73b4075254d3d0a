/* Small macros that C lacks. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each argument is evaluated once: it may read the kernel, whose next answer would differ. */
#define MIN(a, b) PICK_NUMBERED(a, <, b, __COUNTER__)
#define MAX(a, b) PICK_NUMBERED(a, >, b, __COUNTER__)
#define PICK_NUMBERED(a, beats, b, number) PICK(a, beats, b, number)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PICK(a, beats, b, n)                         \
    __extension__({                                  \
        __typeof__(1 ? (a) : (b)) left##n = (a);     \
        __typeof__(left##n) right##n = (b);          \
        left##n beats right##n ? left##n : right##n; \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for sorting plain values. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
