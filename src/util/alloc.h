/*
 * Allocation that never returns NULL. When memory runs out, the thread jumps back to the
 * catch_out_of_memory call that it runs under, and the program then ends with a clear error.
 *
 * Nothing is freed or unlocked on the way, so code must not allocate while it holds a lock. Other
 * threads hand the failure to the main thread, which calls out_of_memory in its turn.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *items, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;

/* Checks the result of a library function that returns NULL only when memory has run out. */
void *xnonnull(void *allocated) NEVER_NULL;

/* Jumps to this thread's catch_out_of_memory. Aborts if there is none, as in a unit test. */
_Noreturn void out_of_memory(void);

/* Calls `work`, and returns false if memory ran out. The work may then be half done. */
bool catch_out_of_memory(void (*work)(void *context), void *context);
