/* For the functions that take the place of the C library's. */
#pragma once

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* Declares `next`, the function that this one hides. */
#define FIND_NEXT(name)                      \
    static __typeof__(&(name)) _Atomic next; \
    if (!next)                               \
    next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name)
