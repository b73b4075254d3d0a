/* Small macros that C lacks. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each argument is evaluated once, because a second read of a clock or counter would differ. */
#define MIN(a, b) PICK_NUMBERED(a, <, b, __COUNTER__)
#define MAX(a, b) PICK_NUMBERED(a, >, b, __COUNTER__)
#define PICK_NUMBERED(a, op, b, number) PICK(a, op, b, number)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PICK(a, op, b, n)                         \
    __extension__({                               \
        __typeof__(1 ? (a) : (b)) left##n = (a);  \
        __typeof__(left##n) right##n = (b);       \
        left##n op right##n ? left##n : right##n; \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

/* Gives -1, 0 or 1, as qsort expects of a comparison. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
