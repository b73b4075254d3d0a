#include "util/alloc.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local jmp_buf *catcher;

void out_of_memory(void)
{
    if (!catcher)
        abort();
    longjmp(*catcher, 1);
}

bool catch_out_of_memory(void (*work)(void *context), void *context)
{
    jmp_buf here;
    jmp_buf *outer = catcher;
    if (setjmp(here) != 0) {
        catcher = outer;
        return false;
    }
    catcher = &here;
    work(context);
    catcher = outer;
    return true;
}

void *xnonnull(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

/* The C library may return NULL for a size of 0, so each of these asks for at least one byte. */

void *xmalloc(size_t size)
{
    return xnonnull(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return xnonnull(calloc(count ? count : 1, size));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    return xnonnull(reallocarray(items, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return xnonnull(strdup(text));
}
